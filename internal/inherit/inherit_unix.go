//go:build unix

package inherit

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/profiles"
)

const firstExtra = 3

// Files returns the descriptors above 2 that may be passed on, with descriptor
// n at index n-3. None of them is left to reach any child by itself.
func Files(policy *profiles.Policy) (files []*os.File, withheld []Withheld) {
	for _, fd := range inherited() {
		unix.CloseOnExec(fd)
		if refusal := judge(policy, fd); refusal != nil {
			refusal.Number = fd
			withheld = append(withheld, *refusal)
			continue
		}
		if missing := fd - firstExtra + 1 - len(files); missing > 0 {
			files = append(files, make([]*os.File, missing)...)
		}
		files[fd-firstExtra] = os.NewFile(uintptr(fd), "descriptor "+strconv.Itoa(fd))
	}
	return files, withheld
}

// Offer closes a pipe's end, and returns a descriptor for it that [Files] passes
// on. The number is above those that scripts use for themselves.
func Offer(end *os.File) (int, error) {
	const lowest = 60
	defer end.Close()
	return unix.FcntlInt(end.Fd(), unix.F_DUPFD, lowest)
}

// inherited tells them by the close-on-exec flag, which Go sets on its own.
func inherited() []int {
	var fds []int
	for _, fd := range openDescriptors() {
		if fd < firstExtra {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}

func openDescriptors() []int {
	var fds []int
	dir, err := unix.Open(descriptorDir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		// With no list to read, try the numbers that a shell would use.
		for fd := range 256 {
			fds = append(fds, fd)
		}
		return fds
	}
	listing := os.NewFile(uintptr(dir), descriptorDir)
	defer listing.Close()
	names, _ := listing.Readdirnames(-1)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd != dir {
			fds = append(fds, fd)
		}
	}
	return fds
}

func judge(policy *profiles.Policy, fd int) *Withheld {
	var stat unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || unix.Fstat(fd, &stat) != nil || flags&pathOnly != 0 {
		return &Withheld{Why: "it is not an open file"}
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFIFO:
		return nil
	case unix.S_IFREG:
		return judgeFile(policy, fd, &stat, flags&unix.O_ACCMODE)
	case unix.S_IFCHR:
		if isHarmlessDevice(fd, &stat) {
			return nil
		}
	case unix.S_IFDIR:
		return &Withheld{Why: "it is a directory"}
	case unix.S_IFSOCK:
		return &Withheld{Why: "it is a socket"}
	}
	return &Withheld{Why: "it is a device or a kernel object"}
}

func judgeFile(policy *profiles.Policy, fd int, stat *unix.Stat_t, access int) *Withheld {
	path, err := pathOf(fd, stat)
	if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") {
		return &Withheld{Why: "it is not an ordinary file"}
	}
	if decision := policy.Read(path); access != unix.O_WRONLY && !decision.Allowed {
		return &Withheld{Why: fmt.Sprintf("it reads %s (%s)", path, decision.Rule), Fix: decision.Fix}
	}
	if decision := policy.Write(path); access != unix.O_RDONLY && !decision.Allowed {
		return &Withheld{Why: fmt.Sprintf("it writes %s (%s)", path, decision.Rule), Fix: decision.Fix}
	}
	return nil
}

// isHarmlessDevice reports whether a device is /dev/null or our own terminal.
func isHarmlessDevice(fd int, stat *unix.Stat_t) bool {
	var other unix.Stat_t
	same := func(err error) bool {
		return err == nil && other.Mode&unix.S_IFMT == unix.S_IFCHR && other.Rdev == stat.Rdev
	}
	if same(unix.Stat("/dev/null", &other)) || same(unix.Stat("/dev/tty", &other)) {
		return true
	}
	// The other end of any terminal is its keyboard.
	if same(unix.Stat("/dev/ptmx", &other)) {
		return false
	}
	if _, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err != nil {
		return false
	}
	if same(unix.Fstat(0, &other)) || same(unix.Fstat(1, &other)) || same(unix.Fstat(2, &other)) {
		return true
	}
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// Release lets go of a standard stream if it is a pipe, once the command has
// its own copy, so that the other end notices when the command closes it.
func Release(stream *os.File) {
	var stat unix.Stat_t
	fd := int(stream.Fd())
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return
	}
	// On failure the pipe stays open until we exit, which is no worse than late.
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Dup2(null, fd)
		_ = unix.Close(null)
	}
}
