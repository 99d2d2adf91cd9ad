package session

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/jail-sandbox/jail/internal/statefile"
)

const (
	stateVersion = 1
	stateSuffix  = ".json"
	maxNameBytes = 128
)

// ErrUnknown says that no session has an ID.
var ErrUnknown = errors.New("no such session")

// CheckID refuses an ID that could not be part of a file name and an identity.
func CheckID(id string) error { return checkName("session ID", id) }

// CheckAgent does the same for an agent's name.
func CheckAgent(name string) error { return checkName("agent name", name) }

// NewID makes up a session's ID.
func NewID() string { return "s-" + strings.ToLower(rand.Text()[:12]) }

func checkName(what, name string) error {
	isBad := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	}
	if name == "" || len(name) > maxNameBytes || name[0] == '.' || name[0] == '-' || strings.ContainsFunc(name, isBad) {
		return fmt.Errorf("bad %s %.140q: use 1 to %d ASCII letters, digits, '.', '_' and '-', not starting with '.' or '-'",
			what, name, maxNameBytes)
	}
	return nil
}

// A Store holds one session's state. The zero value keeps it in memory, for
// runs with no named session. It is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	path   string
	memory State
}

// Named returns the store of a session, which need not exist yet.
func Named(dataDir, id string) (*Store, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	return &Store{path: filepath.Join(folder(dataDir), id+stateSuffix)}, nil
}

func folder(dataDir string) string { return filepath.Join(dataDir, "sessions") }

// View shows the state to look, which must not change or keep it.
func (s *Store) View(look func(*State)) error {
	if s.path == "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		look(&s.memory)
		return nil
	}
	// The file is only ever replaced whole, so reading needs no lock.
	state, _, err := s.read()
	if err == nil {
		look(state)
	}
	return err
}

// Update changes the state, with every other process shut out. A new session
// has an empty ID. If change fails, nothing more is saved.
//
// change may call save, to have the state on disk before it goes on.
func (s *Store) Update(change func(state *State, save func() error) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.path == "" {
		return change(&s.memory, func() error { return nil })
	}
	if err := statefile.MkdirAll(filepath.Dir(s.path)); err != nil {
		return err
	}
	lock, err := statefile.Lock(strings.TrimSuffix(s.path, stateSuffix) + ".lock")
	if err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // Closing releases it in any case.
	state, saved, err := s.read()
	if errors.Is(err, ErrUnknown) {
		state, err = &State{Version: stateVersion}, nil
	}
	if err != nil {
		return err
	}
	save := func() error {
		encoded, err := json.Marshal(state)
		if err != nil || bytes.Equal(encoded, saved) {
			return err
		}
		saved = encoded
		return statefile.Write(s.path, encoded)
	}
	if err := change(state, save); err != nil {
		return err
	}
	return save()
}

func (s *Store) read() (*State, []byte, error) {
	encoded, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		id := strings.TrimSuffix(filepath.Base(s.path), stateSuffix)
		return nil, nil, fmt.Errorf("%w: %s; see 'jail session list'", ErrUnknown, id)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the session's state: %w", err)
	}
	var state State
	if err = json.Unmarshal(encoded, &state); err == nil {
		err = state.check()
	}
	if err != nil {
		// Starting afresh unasked would lift a stop.
		return nil, nil, fmt.Errorf("%s cannot be used: %w; remove it to reset the session's counters (its log is kept)", s.path, err)
	}
	return &state, encoded, nil
}

func (s *State) check() error {
	if s.Version != stateVersion {
		return fmt.Errorf("its version is %d, and this jail reads version %d", s.Version, stateVersion)
	}
	for name, agent := range s.Agents {
		if agent == nil {
			return fmt.Errorf("agent %q is empty", name)
		}
	}
	return nil
}

// Workspace gives the workspace that a named session started with.
func Workspace(dataDir, id string) (workspace string, ok bool) {
	if store, err := Named(dataDir, id); err == nil {
		ok = store.View(func(state *State) { workspace = state.Workspace }) == nil
	}
	return workspace, ok
}
