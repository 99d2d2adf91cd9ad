package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/statefile"
)

// ErrNone says that the workspace has no snapshot.
var ErrNone = errors.New("no snapshot of this workspace; run a command with --snapshot first")

// A Snapshot is the record of one run that has ended.
type Snapshot struct {
	// Finished is false if jail was killed before it could record how the run
	// left the workspace. Later edits then look like the run's own.
	Finished bool

	workspace string
	journal   *statefile.Locked
	content   *os.File
	before    []record
	after     map[string]State
}

// A Change is a path that the run changed and that has not been put back.
type Change struct {
	// Name is relative to the workspace.
	Name        string
	Before, Now State
	// EditedSince says that the path changed again after the run.
	EditedSince bool
	// GitState marks what lies in the .git folder of a repository that was
	// there before the run and still is.
	GitState bool

	saved record
}

// Kind says whether a path came, went or changed.
type Kind string

// The kinds of [Change].
const (
	Added    Kind = "added"
	Deleted  Kind = "deleted"
	Modified Kind = "modified"
)

// Kind compares the path now with the path before the run.
func (c Change) Kind() Kind {
	switch {
	case !c.Before.Exists:
		return Added
	case !c.Now.Exists:
		return Deleted
	}
	return Modified
}

// Last opens the workspace's latest snapshot, and holds it until Close.
func Last(dataDir, project, workspace string) (*Snapshot, error) {
	parent := projectDir(dataDir, project)
	entries, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, ErrNone
	}
	dir := filepath.Join(parent, entries[len(entries)-1].Name())
	journal, err := statefile.TryLock(filepath.Join(dir, beforeFile))
	if errors.Is(err, statefile.ErrBusy) {
		return nil, errors.New("the last snapshot is in use by a run or an undo; wait for that to end")
	}
	if err != nil {
		return nil, err
	}
	s := &Snapshot{workspace: workspace, journal: journal, after: map[string]State{}}
	if err := s.load(dir); err != nil {
		s.Close()
		return nil, fmt.Errorf("the snapshot in %s is damaged: %w; delete that folder", dir, err)
	}
	return s, nil
}

func (s *Snapshot) load(dir string) (err error) {
	if s.content, err = os.Open(filepath.Join(dir, contentFile)); err != nil {
		return err
	}
	if s.before, err = readRecords(filepath.Join(dir, beforeFile)); err != nil {
		return err
	}
	slices.SortFunc(s.before, func(a, b record) int { return parentsFirst(string(a.Name), string(b.Name)) })
	after, err := readRecords(filepath.Join(dir, afterFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s.Finished = true
	for _, entry := range after {
		s.after[string(entry.Name)] = entry.State
	}
	return err
}

// readRecords passes over a last line that a kill cut short: the change that it
// announced never happened.
func readRecords(path string) ([]record, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var records []record
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var entry record
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", filepath.Base(path), len(records)+1, err)
		}
		records = append(records, entry)
	}
	return records, nil
}

// Close releases the snapshot.
func (s *Snapshot) Close() {
	if s.content != nil {
		_ = s.content.Close()
	}
	_ = s.journal.Unlock()
}

// Changes lists what there is to undo, parents first.
func (s *Snapshot) Changes() (changes []Change, err error) {
	now, err := openTree(s.workspace, toRead)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, now.close()) }()
	lasting := map[string]bool{}
	for _, entry := range s.before {
		c := Change{Name: string(entry.Name), Before: entry.State, saved: entry}
		after, known := s.after[c.Name]
		if known && after.same(c.Before) {
			continue
		}
		if c.Now, err = now.observe(c.Name, io.Discard); err != nil {
			return nil, err
		}
		if c.Now.same(c.Before) {
			continue
		}
		c.EditedSince = known && !after.same(c.Now)
		if gitDir, inside := enclosingGitDir(c.Name); inside {
			if _, asked := lasting[gitDir]; !asked {
				lasting[gitDir] = s.outlastedRun(now, gitDir)
			}
			c.GitState = lasting[gitDir]
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func enclosingGitDir(name string) (string, bool) {
	parent, _, inside := strings.Cut("/"+name+"/", "/.git/")
	return filepath.Join(".", parent, ".git"), inside
}

// outlastedRun says that a repository was neither made nor deleted by the run.
func (s *Snapshot) outlastedRun(now *tree, gitDir string) bool {
	head := filepath.Join(gitDir, "HEAD")
	at, recorded := slices.BinarySearchFunc(s.before, head, func(entry record, name string) int {
		return parentsFirst(string(entry.Name), name)
	})
	info, _ := now.lstat(head)
	return info != nil && (!recorded || s.before[at].State.Exists)
}

// Original reads the content, or the link target, that a path had before the run.
func (s *Snapshot) Original(c Change) *io.SectionReader {
	return io.NewSectionReader(s.content, c.saved.Offset, c.saved.Length)
}
