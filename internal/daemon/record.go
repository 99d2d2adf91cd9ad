// Package daemon is how jail's other processes find and reach "jail serve".
package daemon

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/statefile"
)

// A Record is the content of daemon.json.
type Record struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	PID   int    `json:"pid"`
}

// RecordPath is where the daemon of a data directory is recorded.
func RecordPath(dataDir string) string { return filepath.Join(dataDir, "daemon.json") }

func readRecord(dataDir string) (record Record, err error) {
	content, err := os.ReadFile(RecordPath(dataDir))
	if err == nil {
		err = json.Unmarshal(content, &record)
	}
	return record, err
}

// ErrRunning says that the data directory has a daemon already.
var ErrRunning = errors.New("a daemon is already running")

// A Seat is the right to be a data directory's one daemon. It rests on a lock
// that dies with its process, so a reused pid can't keep a stale record alive.
type Seat struct {
	dataDir string
	lock    *statefile.Locked
	// Stale says that a daemon was killed before it could remove its record.
	Stale bool
}

// Claim takes the seat, and removes a stale record.
func Claim(dataDir string) (*Seat, error) {
	lock, err := statefile.TryLock(filepath.Join(dataDir, "daemon.lock"))
	if errors.Is(err, statefile.ErrBusy) {
		if record, err := readRecord(dataDir); err == nil {
			return nil, fmt.Errorf("%w at %s (pid %d); stop it first, or reach its console with 'jail serve --open'", ErrRunning, record.URL, record.PID)
		}
		return nil, ErrRunning
	}
	if err != nil {
		return nil, fmt.Errorf("the daemon needs the data directory: %w; start it outside any sandbox, or set XDG_STATE_HOME to a writable folder", err)
	}
	// The folder may be older than we are, and the record holds the token.
	if err := os.Chmod(dataDir, 0o700); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return &Seat{dataDir: dataDir, lock: lock, Stale: os.Remove(RecordPath(dataDir)) == nil}, nil
}

// Announce writes daemon.json.
func (s *Seat) Announce(url, token string) error {
	content, err := json.Marshal(Record{URL: url, Token: token, PID: os.Getpid()})
	if err != nil {
		return err
	}
	return statefile.Write(RecordPath(s.dataDir), append(content, '\n'))
}

// Leave removes daemon.json and frees the seat.
func (s *Seat) Leave() error {
	_ = os.Remove(doorPath(s.dataDir)) // It is there only after --open.
	err := os.Remove(RecordPath(s.dataDir))
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, s.lock.Unlock())
}

// Proof shows that whoever listens at an address knows the token. With the
// address in it, a stranger on an old port can't borrow it from the real daemon.
func Proof(token, challenge string, listener net.Addr) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(listener.String() + " " + challenge))
	return hex.EncodeToString(mac.Sum(nil))
}
