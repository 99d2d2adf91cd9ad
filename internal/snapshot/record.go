// Package snapshot saves what a run is about to change in the workspace, so
// that the change can be shown and undone.
//
// A snapshot is a folder. "before" lists each path as the run first found it,
// "content" holds those files' bytes end to end, and "after", written when the
// run ends, lists the same paths as it left them.
package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/fileid"
	"github.com/jail-sandbox/jail/internal/statefile"
)

const (
	beforeFile  = "before"
	afterFile   = "after"
	contentFile = "content"
)

// A record is one line of "before" or "after".
type record struct {
	// Name is relative to the workspace. A JSON string could not hold every name.
	Name   []byte `json:"name"`
	State  State  `json:"state"`
	Offset int64  `json:"offset,omitempty"`
	Length int64  `json:"length,omitempty"`
}

// A Recorder takes the snapshot of one run.
type Recorder struct {
	workspace string
	dir       string
	// journal is "before". Its lock shows that the run is still going.
	journal *statefile.Locked
	content *os.File

	mu     sync.Mutex
	tree   *tree
	saved  map[string]State
	shared map[fileid.ID]record
	whole  bool
}

func projectDir(dataDir, project string) string { return filepath.Join(dataDir, "snapshots", project) }

// Begin starts a snapshot of the workspace, and copies nothing yet.
func Begin(dataDir, project, workspace string) (*Recorder, error) {
	name := fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid())
	r := &Recorder{
		workspace: workspace,
		dir:       filepath.Join(projectDir(dataDir, project), name),
		saved:     map[string]State{},
		shared:    map[fileid.ID]record{},
	}
	var err error
	if r.tree, err = openTree(workspace, whileRunning); err == nil {
		r.journal, err = statefile.Lock(filepath.Join(r.dir, beforeFile))
	}
	if err == nil {
		r.content, err = statefile.Open(filepath.Join(r.dir, contentFile))
	}
	if err != nil {
		r.Discard()
		return nil, fmt.Errorf("cannot start a snapshot: %w; run without --snapshot, or point XDG_STATE_HOME at a writable folder", err)
	}
	return r, nil
}

// BeforeChange saves path, unless it is saved already or outside the workspace.
func (r *Recorder) BeforeChange(path string) error {
	name, ok := r.relative(path)
	if !ok {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.save(name)
}

// BeforeMove saves both ends of a rename and everything below them.
func (r *Recorder) BeforeMove(from, to string) error {
	_, leaves := r.relative(from)
	if _, arrives := r.relative(to); !leaves && !arrives {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	moved, err := openTree(filepath.Dir(from), whileRunning)
	if err != nil {
		return err
	}
	defer moved.close()
	base := filepath.Base(from)
	return moved.walk(base, func(entry string) error {
		for _, end := range [...]string{from, to} {
			if name, ok := r.relative(end + entry[len(base):]); ok {
				if err := r.save(name); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// SaveAll copies the whole workspace, for a run whose changes nobody announces.
func (r *Recorder) SaveAll() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.whole = true
	return r.tree.walk(".", r.save)
}

func (r *Recorder) relative(path string) (string, bool) {
	if path == r.workspace {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(r.workspace, "/")+"/")
}

func (r *Recorder) save(name string) error {
	if _, done := r.saved[name]; done {
		return nil
	}
	entry, err := r.capture(name)
	if err == nil {
		err = r.append(name, entry)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s in the snapshot: %w", name, err)
	}
	return nil
}

func (r *Recorder) append(name string, entry record) error {
	entry.Name = []byte(name)
	if err := json.NewEncoder(r.journal).Encode(entry); err != nil {
		return err
	}
	r.saved[name] = entry.State
	return nil
}

func (r *Recorder) capture(name string) (record, error) {
	if parent, known := r.saved[filepath.Dir(name)]; known && !parent.isDir() {
		return record{}, nil
	}
	info, err := r.tree.lstat(name)
	if info == nil {
		return record{}, err
	}
	// A file may have been changed already, under another of its names.
	if entry, seen := r.shared[fileid.Of(info)]; seen {
		return entry, nil
	}
	var entry record
	if entry.Offset, err = r.content.Seek(0, io.SeekEnd); err != nil {
		return entry, err
	}
	if entry.State, err = r.tree.observe(name, r.content); err != nil {
		return entry, err
	}
	end, err := r.content.Seek(0, io.SeekCurrent)
	entry.Length = end - entry.Offset
	if err == nil && entry.State.Shared != (fileid.ID{}) {
		r.shared[entry.State.Shared] = entry
	}
	return entry, err
}

// Finish records how the run left each saved path, and drops older snapshots.
func (r *Recorder) Finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.release()
	if err := r.writeAfter(); err != nil {
		return fmt.Errorf("cannot finish the snapshot: %w; jail undo will need --force", err)
	}
	dropOlder(r.dir)
	return nil
}

func (r *Recorder) writeAfter() (err error) {
	left, err := openTree(r.workspace, toRead)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, left.close()) }()
	if r.whole {
		err := left.walk(".", func(name string) error {
			if _, known := r.saved[name]; known {
				return nil
			}
			return r.append(name, record{})
		})
		if err != nil {
			return err
		}
	}
	var lines bytes.Buffer
	for name := range r.saved {
		state, err := left.observe(name, io.Discard)
		if err == nil {
			err = json.NewEncoder(&lines).Encode(record{Name: []byte(name), State: state})
		}
		if err != nil {
			return err
		}
	}
	return statefile.Write(filepath.Join(r.dir, afterFile), lines.Bytes())
}

// Discard drops the snapshot of a command that never started.
func (r *Recorder) Discard() {
	r.release()
	_ = os.RemoveAll(r.dir) // What stays is an empty snapshot.
}

func (r *Recorder) release() {
	if r.tree != nil {
		_ = r.tree.close()
	}
	if r.content != nil {
		_ = r.content.Close()
	}
	if r.journal != nil {
		_ = r.journal.Unlock()
	}
}

// dropOlder removes the snapshots that began before newest and have ended.
func dropOlder(newest string) {
	parent := filepath.Dir(newest)
	entries, _ := os.ReadDir(parent) // The next run tries again.
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if dir >= newest {
			return
		}
		if lock, err := statefile.TryLock(filepath.Join(dir, beforeFile)); err == nil {
			_ = os.RemoveAll(dir)
			_ = lock.Unlock()
		}
	}
}
