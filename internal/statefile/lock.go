package statefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// lockPatience bounds the wait for one holder of a lock, because one that was stopped
// (by Ctrl-Z, say) would otherwise hang every other run.
const lockPatience = 30 * time.Second

// ErrBusy means that someone else holds the lock.
var ErrBusy = errors.New("locked by another jail process")

// A Locked is an open file whose exclusive lock this process holds. The kernel
// lets go of the lock when the process dies.
type Locked struct{ *os.File }

// Lock opens path as [Open] does and waits for its lock. [Write] replaces a
// file, so to guard one that is written that way, lock another beside it.
func Lock(path string) (*Locked, error) { return openLocked(path, lockPatience) }

// TryLock is [Lock] that returns [ErrBusy] instead of waiting.
func TryLock(path string) (*Locked, error) { return openLocked(path, 0) }

// Unlock releases the lock and closes the file.
func (l *Locked) Unlock() error {
	// Closing alone would leave the lock with any child forked meanwhile.
	return errors.Join(UnlockFile(l.File), l.Close())
}

// LockFile waits for the exclusive lock of an open file. After an error, close
// the file: a wait that was given up would disturb a later lock on it.
func LockFile(file *os.File) error { return waitForLock(file, lockPatience) }

func openLocked(path string, patience time.Duration) (*Locked, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	if err := waitForLock(file, patience); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Locked{file}, nil
}

func waitForLock(file *os.File, patience time.Duration) error {
	err := tryLock(file)
	if errors.Is(err, ErrBusy) && patience > 0 {
		if err = queueForLock(file, patience); errors.Is(err, ErrBusy) {
			err = fmt.Errorf("%w for over %v; resume or end that process", err, patience)
		}
	}
	if err != nil {
		return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	return nil
}
