package supervisor

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// rule asks the judge, and explains a refusal.
func (s *Supervisor) rule(change protect.Change) (protect.Ruling, error) {
	if change.Op == protect.Create && subtree.Within(change.Path, "/proc") {
		return protect.Ruling{}, unix.ENOENT // No name can be made there.
	}
	ruling := s.judge.Judge(change)
	switch {
	case ruling.Denial == nil:
		return ruling, nil
	case ruling.Routine != 0:
		return ruling, ruling.Routine
	}
	s.spec.Observer.Denied(*ruling.Denial)
	return ruling, unix.EACCES
}

// apply performs a change if the judge allows it whatever its content.
func (s *Supervisor) apply(change protect.Change, perform func() error) error {
	ruling, err := s.rule(change)
	if err != nil {
		return err
	}
	if ruling.Stage {
		return s.refuseUnjudged(change.Path)
	}
	return s.perform(change, perform)
}

// perform makes a change that has been allowed.
func (s *Supervisor) perform(change protect.Change, perform func() error) error {
	if err := s.announce(change); err != nil {
		s.report(sandbox.KindWrite, change.Path, err.Error(), "")
		return unix.EACCES
	}
	if err := perform(); err != nil {
		return err
	}
	s.judge.Done(change)
	return nil
}

func (s *Supervisor) announce(change protect.Change) error {
	if change.Op == protect.Rename && s.spec.BeforeMove != nil {
		if err := s.spec.BeforeMove(change.From, change.Path); err != nil {
			return err
		}
	}
	if s.spec.BeforeChange == nil {
		return nil
	}
	if change.From != "" {
		if err := s.spec.BeforeChange(change.From); err != nil {
			return err
		}
	}
	return s.spec.BeforeChange(change.Path)
}

// refuseUnjudged is for a way of writing that would get past the check of content.
func (s *Supervisor) refuseUnjudged(path string) error {
	if d := s.spec.Policy.Write(path); !d.Allowed {
		s.report(sandbox.KindWrite, path, d.Rule, d.Fix)
	} else {
		s.report(sandbox.KindWrite, path, "git reads this file, so its content must be judged", "write it with git")
	}
	return unix.EACCES
}

// permitRead explains a refusal only on request, as the kernel's own are unseen.
func (s *Supervisor) permitRead(path string) error {
	d := s.spec.Policy.Read(path)
	if d.Allowed {
		return nil
	}
	if s.spec.TraceReads {
		s.report(sandbox.KindRead, path, d.Rule, d.Fix)
	}
	return unix.EACCES
}

// An inheritedFile was open in the command at its start.
type inheritedFile struct {
	id     fileID
	access int
}

func identify(files []*os.File) []inheritedFile {
	var inherited []inheritedFile
	for _, file := range files {
		if file == nil {
			continue
		}
		id, err := identifyFD(int(file.Fd()))
		flags, _ := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
		if err == nil && flags&unix.O_PATH == 0 {
			inherited = append(inherited, inheritedFile{id, flags & unix.O_ACCMODE})
		}
	}
	return inherited
}

// wasInherited reports whether the command was given this file with this
// access, as when /dev/stdout is a log outside the workspace.
func (s *Supervisor) wasInherited(p *place, access int) bool {
	for _, file := range s.inherited {
		if file.id == idOf(&p.stat) && (file.access == access || file.access == unix.O_RDWR) {
			return true
		}
	}
	return false
}
