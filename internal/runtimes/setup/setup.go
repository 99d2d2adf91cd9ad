// Package setup connects an agent runtime to jail, undoes that, and checks it.
package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/internal/settingsedit"
	"github.com/jail-sandbox/jail/internal/statefile"
	"github.com/jail-sandbox/jail/profiles"
)

// A Setup is one runtime's connection to jail, for this user.
type Setup struct {
	runtime runtimes.Runtime
	policy  *profiles.Policy
}

// Of returns a runtime's set-up, which need not have been made.
func Of(runtime runtimes.Runtime, policy *profiles.Policy) *Setup { return &Setup{runtime, policy} }

// programs are the paths by which a runtime starts jail and jail-bash.
type programs struct{ Jail, Shell string }

// A record is what the last set-up did, so that undoing it can restore each
// file to the byte.
type record struct {
	Programs programs
	Files    map[string]Change
}

// A Change is a file's content before and after. Nil is no file.
type Change struct {
	Path          string `json:"-"`
	Before, After []byte
}

// A Plan is the changes that set a runtime up, or undo that.
type Plan struct {
	Changes []Change
	// Link is the jail-bash link that is to be made, if any.
	Link string

	recordFile string
	// record is nil for an undo.
	record *record
}

// Install plans the set-up.
func (s *Setup) Install() (*Plan, error) {
	to, needsLink, err := s.findPrograms()
	if err != nil {
		return nil, err
	}
	last := s.lastRecord()
	plan := &Plan{recordFile: s.recordFile(), record: &record{to, map[string]Change{}}}
	if needsLink {
		plan.Link = to.Shell
	}
	for _, e := range s.edits(to) {
		now, bare, err := last.undo(e)
		if err != nil {
			return nil, err
		}
		after, err := e.add(now)
		if err != nil {
			return nil, err
		}
		plan.record.Files[e.path] = Change{Before: bare, After: after}
		plan.add(Change{e.path, now, after})
	}
	return plan, nil
}

// Undo plans taking the set-up out again. Later changes to the files stay.
func (s *Setup) Undo() (*Plan, error) {
	last := s.lastRecord()
	plan := &Plan{recordFile: s.recordFile()}
	for _, e := range s.edits(last.Programs) {
		now, bare, err := last.undo(e)
		if err != nil {
			return nil, err
		}
		plan.add(Change{e.path, now, bare})
	}
	return plan, nil
}

// undo returns a file as it is, and as it would be without our part.
func (r record) undo(e edit) (now, bare []byte, err error) {
	if now, err = settingsedit.Read(e.path); now == nil {
		return nil, nil, err
	}
	last, known := r.Files[e.path]
	if known && bytes.Equal(now, last.After) {
		return now, last.Before, nil
	}
	bare, err = e.remove(now, last.Before)
	return now, bare, err
}

func (p *Plan) add(change Change) {
	if !bytes.Equal(change.Before, change.After) {
		p.Changes = append(p.Changes, change)
	}
}

// Apply makes the changes. If one fails, it takes back those before it.
func (p *Plan) Apply() error {
	if p.Link != "" {
		if err := p.makeLink(); err != nil {
			return err
		}
	}
	for i, change := range p.Changes {
		if err := put(change.Path, change.After); err != nil {
			return errors.Join(err, takeBack(p.Changes[:i]))
		}
	}
	var content []byte
	if p.record != nil {
		content = encode(p.record)
	}
	if err := putRecord(p.recordFile, content); err != nil {
		return errors.Join(err, takeBack(p.Changes))
	}
	return nil
}

func putRecord(path string, content []byte) error {
	if content == nil {
		return os.RemoveAll(path)
	}
	return statefile.Write(path, content)
}

func takeBack(changes []Change) (err error) {
	for _, change := range changes {
		err = errors.Join(err, put(change.Path, change.Before))
	}
	return err
}

func put(path string, content []byte) error {
	if content == nil {
		return os.Remove(path)
	}
	return settingsedit.Write(path, content)
}

func (p *Plan) makeLink() error {
	if err := statefile.MkdirAll(filepath.Dir(p.Link)); err != nil {
		return err
	}
	_ = os.Remove(p.Link) // Making the new one says what is in the way.
	return os.Symlink(p.record.Programs.Jail, p.Link)
}

func (s *Setup) recordFile() string {
	return filepath.Join(s.policy.DataDir(), "runtimes", string(s.runtime)+".json")
}

// lastRecord is empty if there is none to read. Our parts are then known by their form.
func (s *Setup) lastRecord() (last record) {
	if content, err := os.ReadFile(s.recordFile()); err != nil || json.Unmarshal(content, &last) != nil {
		return record{}
	}
	return last
}

// findPrograms uses the jail-bash beside jail, or else one in jail's own
// settings folder, which no command can write.
func (s *Setup) findPrograms() (to programs, needsLink bool, err error) {
	if !filepath.IsAbs(s.runtime.ConfigDir()) || s.policy.UserSettingsFile() == "" {
		return to, false, fmt.Errorf("cannot find the settings of %s; set HOME to an absolute path", s.runtime)
	}
	if to.Jail, err = runtimes.Program(s.policy); err != nil || s.runtime == runtimes.Codex || s.runtime == runtimes.Gemini {
		return to, false, err
	}
	if to.Shell = filepath.Join(filepath.Dir(to.Jail), runtimes.ShellName); runtimes.IsSelf(s.policy, to.Shell) {
		return to, false, nil
	}
	to.Shell = filepath.Join(filepath.Dir(s.policy.UserSettingsFile()), "bin", runtimes.ShellName)
	return to, !runtimes.IsSelf(s.policy, to.Shell), nil
}
