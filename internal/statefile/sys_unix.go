//go:build unix

package statefile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// openOrCreate avoids os.OpenFile, which spends five more system calls on
// offering a regular file to the poller.
func openOrCreate(path string) (*os.File, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC|unix.O_NOFOLLOW, fileMode)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

func tryLock(file *os.File) error {
	err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return ErrBusy
	}
	return err
}

func queueForLock(file *os.File, patience time.Duration) error {
	return queueWhileMoving(file, patience, modified)
}

// queueWhileMoving sleeps in the kernel, since hundreds of pollers would starve the
// holder. That sleep can't be cancelled, so it has a descriptor of its own.
func queueWhileMoving(file *os.File, patience time.Duration, lastTurn func(*os.File) time.Time) error {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	result, gaveUp := make(chan error), make(chan struct{})
	go func() {
		defer unix.Close(fd)
		err := unix.Flock(fd, unix.LOCK_EX)
		for errors.Is(err, unix.EINTR) {
			err = unix.Flock(fd, unix.LOCK_EX)
		}
		select {
		case result <- err:
		case <-gaveUp:
			_ = unix.Flock(fd, unix.LOCK_UN) // closing would, but for a child forked meanwhile
		}
	}()
	// Whoever gets the lock from the queue touches the file. So a queue that is
	// only slow can be told from a holder that has stopped.
	for seen := lastTurn(file); ; {
		select {
		case err := <-result:
			_ = unix.Futimes(int(file.Fd()), nil) // without it, others only give up sooner
			return err
		case <-time.After(patience):
		}
		latest := lastTurn(file)
		if latest.Equal(seen) {
			close(gaveUp)
			return ErrBusy
		}
		seen = latest
	}
}

func modified(file *os.File) time.Time {
	info, err := file.Stat()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// UnlockFile releases the lock that [LockFile] took.
func UnlockFile(file *os.File) error {
	return os.NewSyscallError("flock", unix.Flock(int(file.Fd()), unix.LOCK_UN))
}

// Unlinked reports whether an open file has been removed from its folder.
func Unlinked(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 0
}
