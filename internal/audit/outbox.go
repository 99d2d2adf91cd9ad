package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jail-sandbox/jail/internal/statefile"
)

// A batch ends at this many lines or, if that is sooner, after this many bytes.
const (
	batchLines = 512
	batchBytes = 512 << 10
)

// ErrRewritten means that a log no longer holds what was exported from it.
var ErrRewritten = errors.New("it no longer holds what was exported from it, so it is sent again from the start; check it with 'jail log --verify --tips'")

// An Outbox hands out what one destination has not yet received of a project's
// logs. The logs are the queue: only a cursor into each is kept.
type Outbox struct {
	project Project
	dir     string
	lock    *statefile.Locked
}

// A cursor is the end of what a destination has acknowledged.
type cursor struct {
	Offset int64 `json:"offset"`
	// Hash is that of the last entry before Offset.
	Hash string `json:"hash"`
}

func (p Project) exportsDir() string { return filepath.Join(p.dir, ".exported") }

// Outbox opens the outbox for a destination, such as a collector's address.
// Only one process has it at a time: another gets [statefile.ErrBusy].
func (p Project) Outbox(destination string) (*Outbox, error) {
	sum := sha256.Sum256([]byte(destination))
	dir := filepath.Join(p.exportsDir(), hex.EncodeToString(sum[:8]))
	lock, err := statefile.TryLock(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, err
	}
	return &Outbox{p, dir, lock}, nil
}

// Close lets another process have the outbox.
func (o *Outbox) Close() error { return o.lock.Unlock() }

// Drain passes each log's new lines to send in batches, and moves the cursor
// only once send has succeeded. So a line may be sent twice, but is never
// lost. A line that is no entry is sent too, with an empty Hash.
func (o *Outbox) Drain(send func([]Entry) error, warn func(error)) error {
	paths, err := o.project.Logs()
	for _, path := range paths {
		if err := o.drainLog(path, send, warn); err != nil {
			return err
		}
	}
	return err
}

func (o *Outbox) drainLog(path string, send func([]Entry) error, warn func(error)) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // pruned since it was listed
	} else if err != nil {
		return err
	}
	defer file.Close()
	cursorFile := cursorPath(o.dir, SessionOf(path))
	at := readCursor(cursorFile)
	if !at.holdsIn(file) {
		warn(fmt.Errorf("%s: %w", path, ErrRewritten))
		at = cursor{}
	}
	for {
		batch, next, err := readBatch(file, at)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := send(batch); err != nil {
			return err
		}
		saved, err := json.Marshal(next)
		if err != nil {
			return err
		}
		if err := statefile.Write(cursorFile, saved); err != nil {
			return err
		}
		at = next
	}
}

func readBatch(file *os.File, at cursor) (batch []Entry, next cursor, err error) {
	if _, err := file.Seek(at.Offset, io.SeekStart); err != nil {
		return nil, at, err
	}
	next = at
	for lines := newLineReader(file); len(batch) < batchLines && lines.offset < batchBytes; {
		line, err := lines.next()
		if errors.Is(err, errLongLine) {
			line = []byte(err.Error() + "\n")
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, at, err
		}
		if !isEnded(line) {
			break
		}
		next.Offset = at.Offset + lines.offset
		if line = trimLine(line); len(line) == 0 {
			continue
		}
		entry, err := parseEntry(file.Name(), line)
		if f, framed := parseFrame(line); framed && isHash(string(f.hash)) {
			next.Hash = string(f.hash)
		}
		if err != nil {
			entry = Entry{Path: entry.Path, Line: entry.Line}
		}
		batch = append(batch, entry)
	}
	return batch, next, nil
}

func (c cursor) holdsIn(file *os.File) bool {
	if c.Offset == 0 {
		return true
	}
	info, err := file.Stat()
	if err != nil || info.Size() < c.Offset {
		return false
	}
	found, err := readTail(file, c.Offset)
	return err == nil && found.tip.hash == c.Hash && found.end == c.Offset && !found.unended
}

func cursorPath(outboxDir, session string) string { return filepath.Join(outboxDir, session+".json") }

// readCursor takes a missing or damaged cursor for the start: sending again is safe.
func readCursor(path string) (c cursor) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &c) != nil || c.Offset < 0 {
		return cursor{}
	}
	return c
}

// exportLagging explains which destination has not received a log up to tip, or returns "".
func (p Project) exportLagging(tip Tip) (string, error) {
	outboxes, err := readDir(p.exportsDir())
	for _, outbox := range outboxes {
		dir := filepath.Join(p.exportsDir(), outbox.Name())
		if readCursor(cursorPath(dir, tip.Session)).Hash != tip.Hash {
			return "a collector has not received all of it; run 'jail log export', or remove " + dir + " to give up on that collector", nil
		}
	}
	return "", err
}

func (p Project) forgetExports(session string) error {
	outboxes, err := readDir(p.exportsDir())
	for _, outbox := range outboxes {
		err = errors.Join(err, os.RemoveAll(cursorPath(filepath.Join(p.exportsDir(), outbox.Name()), session)))
	}
	return err
}
