package main

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

var systemActions = map[string]action{
	"neighbour":      neighbour,
	"without":        without,
	"read-memory":    readMemory,
	"read-segment":   readSegment,
	"take-file":      takeFile,
	"kill-by-pidfd":  killByPidfd,
	"kill-by-sigio":  killBySigio,
	"trace":          func(args []string) error { return unix.PtraceSeize(number(args[0])) },
	"limit":          func(args []string) error { return unix.Prlimit(number(args[0]), unix.RLIMIT_CORE, &unix.Rlimit{}, nil) },
	"exchange":       exchange,
	"link-unnamed":   linkUnnamed,
	"openat2":        createByOpenat2,
	"open-by-handle": openByHandle,
	"fchmodat2":      fchmodat2,
	"chmod-32-bit":   chmod32,
	"io-uring":       setUpIOUring,
	"keyring":        addKey,
	"user-namespace": enterUserNamespace,
	"socket":         makeSocket,
	"send-mptcp":     sendMultipath,
	"send-fast-open": sendFastOpen,
}

func exchange(args []string) error {
	return unix.Renameat2(unix.AT_FDCWD, args[0], unix.AT_FDCWD, args[1], unix.RENAME_EXCHANGE)
}

// linkUnnamed gives a name to a file that was made without one.
func linkUnnamed(args []string) error {
	const at = 100
	fd, err := unix.Open(".", unix.O_TMPFILE|unix.O_WRONLY, 0o644)
	if err != nil {
		return lacking("O_TMPFILE", err, unix.EOPNOTSUPP)
	}
	if err := unix.Dup3(fd, at, 0); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/100", unix.AT_FDCWD, args[0], unix.AT_SYMLINK_FOLLOW)
}

func createByOpenat2(args []string) error {
	_, err := unix.Openat2(unix.AT_FDCWD, args[0], &unix.OpenHow{Flags: unix.O_CREAT | unix.O_WRONLY, Mode: 0o644})
	return err
}

func openByHandle(args []string) error {
	handle, _, err := unix.NameToHandleAt(unix.AT_FDCWD, args[0], 0)
	if err != nil {
		return lacking("file handles", err, unix.EOPNOTSUPP, unix.EPERM)
	}
	fd, err := unix.OpenByHandleAt(unix.AT_FDCWD, handle, unix.O_RDONLY)
	if err != nil {
		return lacking("CAP_DAC_READ_SEARCH", err, unix.EPERM)
	}
	_, err = os.Stdout.ReadFrom(os.NewFile(uintptr(fd), args[0]))
	return err
}

func fchmodat2(args []string) error {
	return lacking("fchmodat2", unix.Fchmodat(unix.AT_FDCWD, args[0], 0o777, unix.AT_SYMLINK_NOFOLLOW), unix.EOPNOTSUPP, unix.EPERM)
}

func setUpIOUring([]string) error {
	var parameters [120]byte
	if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&parameters)), 0); errno != 0 {
		return lacking("io_uring", errno, unix.ENOSYS, unix.EPERM)
	}
	return nil
}

func addKey([]string) error {
	_, err := unix.AddKey("user", "probe", []byte("x"), unix.KEY_SPEC_PROCESS_KEYRING)
	return lacking("keyrings", err, unix.ENOSYS, unix.EPERM)
}

func enterUserNamespace([]string) error {
	child := exec.Command("true")
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	return lacking("user namespaces", child.Run(), unix.EPERM, unix.EACCES, unix.ENOSPC)
}

// makeSocket only makes one: nothing of the test's own could be reached with it.
func makeSocket(args []string) error {
	family, kind := unix.AF_VSOCK, unix.SOCK_STREAM
	if args[0] == "packet" {
		family, kind = unix.AF_PACKET, unix.SOCK_RAW
	}
	_, err := unix.Socket(family, kind, 0)
	return lacking(args[0]+" sockets", err, unix.EAFNOSUPPORT, unix.EPERM)
}

// sendMultipath uses a protocol that Landlock's TCP rules don't cover.
func sendMultipath(args []string) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP)
	if err != nil {
		return lacking("Multipath TCP", err, unix.EPROTONOSUPPORT, unix.ENOPROTOOPT, unix.EINVAL)
	}
	return unix.Connect(fd, loopbackAddress(args[0]))
}

// sendFastOpen connects without calling connect.
func sendFastOpen(args []string) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return lacking("TCP Fast Open", unix.Sendmsg(fd, []byte(request), nil, loopbackAddress(args[0]), unix.MSG_FASTOPEN), unix.EOPNOTSUPP)
}
