package supervisor

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/proctree"
	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/seccomp"
)

const (
	stagingName = "jail-staged"
	// maxStagedSize is far above any real git configuration.
	maxStagedSize  = 4 << 20
	maxStagedFiles = 64
)

// A stagedFile stands in for a file whose content must be judged before it lands.
type stagedFile struct {
	scratch *os.File
	change  protect.Change
	mode    creationMode
}

func (f *stagedFile) close() { _ = f.scratch.Close() }

// stage gives the caller a scratch file under the one descriptor number whose
// close we hear of.
func (s *Supervisor) stage(c *call, p *place, how opening, change protect.Change, mode creationMode) reply {
	if p.name == "" || len(s.staged) >= maxStagedFiles || !s.stagingNumberIsFree(c) {
		return outcome(s.refuseUnjudged(p.path))
	}
	fd, err := unix.MemfdCreate(stagingName, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return outcome(err)
	}
	file := &stagedFile{os.NewFile(uintptr(fd), stagingName), change, mode}
	id, err := identifyFD(fd)
	if err == nil && change.Op == protect.Modify && !how.has(unix.O_TRUNC) {
		err = file.fill(p)
	}
	if err == nil {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, how.flags&unix.O_APPEND)
		if _, err = c.addFile(fd, unix.SECCOMP_ADDFD_FLAG_SETFD, seccomp.StagingFD, how.has(unix.O_CLOEXEC)); err != nil {
			err = s.refuseUnjudged(p.path)
		}
	}
	if err != nil {
		file.close()
		return outcome(err)
	}
	if s.staged == nil {
		s.staged = map[fileID]*stagedFile{}
	}
	s.staged[id] = file
	return result(seccomp.StagingFD, nil)
}

func (f *stagedFile) fill(p *place) error {
	fd, err := openExactly(p.fd, p.name, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	current := os.NewFile(uintptr(fd), p.path)
	defer current.Close()
	_, err = io.Copy(io.NewOffsetWriter(f.scratch, 0), io.LimitReader(current, maxStagedSize+1))
	return err
}

// stagingNumberIsFree also accepts a scratch file left by a close that we refused.
func (s *Supervisor) stagingNumberIsFree(c *call) bool {
	id, err := s.identifyTheirs(c, seccomp.StagingFD)
	if err != nil {
		return true
	}
	target, _ := s.view.readlink(s.view.hostProc, c.descriptorPath(seccomp.StagingFD))
	return s.staged[id] == nil && strings.HasPrefix(target, "/memfd:"+stagingName)
}

func (s *Supervisor) closeStaged(c *call) reply {
	id, err := s.identifyTheirs(c, seccomp.StagingFD)
	file := s.staged[id]
	if err != nil || file == nil {
		return proceed
	}
	delete(s.staged, id)
	defer file.close()
	// A write after this point fails, instead of being lost.
	_, _ = unix.FcntlInt(file.scratch.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK)
	if s.hasDuplicate(c, id) {
		return outcome(s.refuseUnjudged(file.change.Path))
	}
	if err := s.land(c, file); err != nil {
		return outcome(err)
	}
	return proceed
}

// hasDuplicate spots a shell's redirection, whose content is still to come.
func (s *Supervisor) hasDuplicate(c *call, id fileID) bool {
	for _, fd := range proctree.Numbers("/proc/" + c.procPath("fd")) {
		if other, err := s.identifyTheirs(c, fd); err == nil && other == id && fd != seccomp.StagingFD {
			return true
		}
	}
	return false
}

func (s *Supervisor) land(c *call, file *stagedFile) error {
	content, err := io.ReadAll(io.NewSectionReader(file.scratch, 0, maxStagedSize+1))
	if err != nil || len(content) > maxStagedSize {
		return unix.EFBIG
	}
	// The folder may have moved since the open, so find it again.
	p, err := s.locate(c, unix.AT_FDCWD, file.change.Path, theName)
	if err != nil {
		return err
	}
	defer p.close()
	if p.path != file.change.Path {
		return s.refuseUnjudged(p.path)
	}
	if denial := s.judge.Land(p.path, content); denial != nil {
		s.spec.Observer.Denied(*denial)
		return unix.EACCES
	}
	return s.perform(file.change, func() error { return install(p, content, file.mode) })
}

// install puts a fresh file in place, which no descriptor of the command refers to.
func install(p *place, content []byte, mode creationMode) error {
	temporary := p.name + ".jail-" + strconv.Itoa(unix.Gettid())
	fd, err := openExactly(p.fd, temporary, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode.request)
	if err := mode.fixFile(fd, err); err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), temporary)
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = unix.Renameat(p.fd, temporary, p.fd, p.name)
	}
	if err != nil {
		_ = unix.Unlinkat(p.fd, temporary, 0)
	}
	return err
}
