package supervisor

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/subtree"
)

const pathOnly = unix.O_PATH | unix.O_CLOEXEC

// view holds the roots from which paths are looked up. A path means the same
// file under both, private mounts apart.
type view struct {
	opened bool
	// hostRoot is where changes are made. The run's own mounts are read-only
	// except for the writable trees that existed at its start, and a rename
	// between two of those would fail there.
	hostRoot int
	runRoot  int
	hostProc int
	// ownFDs is our /proc/self/fd.
	ownFDs int
	buffer [unix.PathMax]byte
}

// open waits for the first call, since most short commands make none.
func (v *view) open(c *call, namespaces bool) error {
	if v.opened {
		return nil
	}
	runRoot := "/"
	if namespaces {
		runRoot = "/proc/" + c.procPath("root")
	}
	fds := [...]*int{&v.hostRoot, &v.runRoot, &v.hostProc, &v.ownFDs}
	for i, path := range [...]string{"/", runRoot, "/proc", "/proc/self/fd"} {
		var err error
		if *fds[i], err = unix.Open(path, pathOnly, 0); err != nil {
			for _, fd := range fds[:i] {
				closeFD(*fd)
			}
			return err
		}
	}
	v.opened = true
	return nil
}

func (v *view) close() {
	if v.opened {
		for _, fd := range [...]int{v.hostRoot, v.runRoot, v.hostProc, v.ownFDs} {
			closeFD(fd)
		}
	}
}

func (v *view) readlink(dir int, name string) (string, error) {
	n, err := unix.Readlinkat(dir, name, v.buffer[:])
	if err != nil {
		return "", err
	}
	return string(v.buffer[:n]), nil
}

const deletedSuffix = " (deleted)"

// pathOf returns where one of our descriptors leads. A deleted file keeps the
// rules of the name that it had.
func (v *view) pathOf(fd int) (string, error) {
	path, err := v.readlink(v.ownFDs, strconv.Itoa(fd))
	return strings.TrimSuffix(path, deletedSuffix), err
}

// reopen opens anew the very file that one of our descriptors refers to.
func (v *view) reopen(fd, flags int) (int, error) {
	return unix.Openat(v.ownFDs, strconv.Itoa(fd), flags&^(unix.O_NOFOLLOW|unix.O_CREAT|unix.O_EXCL)|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
}

func ownPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func (s *Supervisor) rootFor(path string) int {
	for _, private := range s.PrivateDirs {
		if subtree.Within(path, private) {
			return s.view.runRoot
		}
	}
	return s.view.hostRoot
}

// openExactly follows no symlink, so what it opens is what name says.
func openExactly(dir int, name string, flags int, mode uint32) (int, error) {
	return unix.Openat2(dir, name, &unix.OpenHow{
		Flags: uint64(flags | unix.O_CLOEXEC), Mode: uint64(mode), Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

// fileID identifies a file for as long as something holds it open.
type fileID struct{ device, inode uint64 }

func idOf(stat *unix.Stat_t) fileID { return fileID{stat.Dev, stat.Ino} }

func identifyFD(fd int) (fileID, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return idOf(&stat), err
}

// identifyTheirs identifies one of the caller's descriptors.
func (s *Supervisor) identifyTheirs(c *call, fd int) (fileID, error) {
	var stat unix.Stat_t
	if fd < 0 || unix.Fstatat(s.view.hostProc, c.descriptorPath(fd), &stat, 0) != nil {
		return fileID{}, unix.EBADF
	}
	return idOf(&stat), nil
}
