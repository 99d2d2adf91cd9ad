package statefile

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

func openOrCreate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, fileMode)
}

// lockedByte lies beyond any content, since a Windows lock also stops readers.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

func tryLock(file *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return err
}

func queueForLock(file *os.File, patience time.Duration) error {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if err := tryLock(file); !errors.Is(err, ErrBusy) || time.Since(start) > patience {
			return err
		}
	}
}

// UnlockFile releases the lock that [LockFile] took.
func UnlockFile(file *os.File) error {
	return os.NewSyscallError("UnlockFileEx", windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte()))
}

// Unlinked is always false: Windows does not remove a file that is open.
func Unlinked(fs.FileInfo) bool { return false }
