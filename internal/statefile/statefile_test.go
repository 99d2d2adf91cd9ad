//go:build unix

package statefile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReaderFindsTheOldContentOrTheNew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "state")
	const size = 100_000
	must(t, Write(path, make([]byte, size)))
	var writers sync.WaitGroup
	for filler := range byte(4) {
		writers.Go(func() {
			for range 10 {
				if err := Write(path, bytes.Repeat([]byte{filler}, size)); err != nil {
					t.Error(err)
				}
				if got, err := os.ReadFile(path); err != nil || len(got) != size || bytes.Count(got, got[:1]) != size {
					t.Errorf("read a mixture of %d bytes, %v", len(got), err)
				}
			}
		})
	}
	writers.Wait()
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
}

func TestOpenDoesNotFollowALink(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Symlink("target", filepath.Join(dir, "link")))
	if _, err := Open(filepath.Join(dir, "link")); err == nil {
		t.Error("the link was opened")
	}
	if _, err := os.Stat(filepath.Join(dir, "target")); err == nil {
		t.Error("the target was made")
	}
}

func TestALockHasOneHolderAndABoundedWait(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	held, err := Lock(path)
	must(t, err)
	if _, err := TryLock(path); !errors.Is(err, ErrBusy) {
		t.Errorf("TryLock: got %v", err)
	}
	if _, err := openLocked(path, time.Millisecond); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "resume or end that process") {
		t.Errorf("waiting: got %v", err)
	}
	must(t, held.Unlock())
	// The wait that was given up does not keep the lock.
	held, err = Lock(path)
	must(t, err)
	must(t, held.Unlock())
}

func TestPatienceIsForOneHolderAndNotTheWholeQueue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	held, err := Lock(path)
	must(t, err)
	defer func() { _ = held.Unlock() }()
	const patience = 20 * time.Millisecond
	waiter, err := Open(path)
	must(t, err)
	defer waiter.Close()

	// Each look at the file finds that another has had the lock, until the fifth.
	looks := int64(0)
	err = queueWhileMoving(waiter, patience, func(*os.File) time.Time {
		looks++
		return time.Unix(min(looks, 4), 0)
	})
	if !errors.Is(err, ErrBusy) || looks != 5 {
		t.Errorf("got %v after %d looks", err, looks)
	}
}

func TestTakingTheLockFromTheQueueShowsProgress(t *testing.T) {
	file, err := Open(filepath.Join(t.TempDir(), "lock"))
	must(t, err)
	defer file.Close()
	longAgo := time.Unix(1, 0)
	must(t, os.Chtimes(file.Name(), longAgo, longAgo))
	must(t, queueForLock(file, time.Minute))
	if !modified(file).After(longAgo) {
		t.Error("the file was not touched")
	}
}
