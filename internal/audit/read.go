package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"
)

const followInterval = 200 * time.Millisecond

// A Reader reads several logs as one, in order of time. It does not verify them.
type Reader struct {
	// Logs lists the files. It is asked anew at each read, so a new log is followed too.
	Logs   func() ([]string, error)
	Filter Filter
	// Warn hears of each line that is passed over because it is no entry.
	Warn func(error)

	// read is how much of each file has been read.
	read map[string]int64
}

// Read visits the entries that have not been read yet.
func (r *Reader) Read(visit func(Entry) error) error {
	paths, err := r.paths()
	if err != nil {
		return err
	}
	var waiting []*source
	defer func() {
		for _, s := range waiting {
			s.close()
		}
	}()
	for _, path := range paths {
		if !r.hasGrown(path) {
			continue
		}
		s := &source{path: path}
		found, err := r.advance(s)
		// It is opened again when its turn comes, so old logs hold no descriptor.
		s.close()
		if err != nil {
			return err
		}
		if found {
			waiting = enqueue(waiting, s)
		}
	}
	for len(waiting) > 0 {
		s := waiting[len(waiting)-1]
		if err := visit(s.head); err != nil {
			return err
		}
		found, err := r.advance(s)
		if err != nil {
			return err
		}
		if waiting = waiting[:len(waiting)-1]; found {
			waiting = enqueue(waiting, s)
		} else {
			s.close()
		}
	}
	return nil
}

// Follow visits entries as they are written, until ctx ends.
func (r *Reader) Follow(ctx context.Context, visit func(Entry) error) error {
	for {
		if err := r.Read(visit); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
	}
}

// Last returns the latest n entries, reading from the end, and counts all as read.
func (r *Reader) Last(n int) ([]Entry, error) {
	paths, err := r.paths()
	if err != nil {
		return nil, err
	}
	var latest []Entry
	for _, path := range paths {
		entries, err := r.lastOf(path, n)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		latest = merge(latest, entries)
		latest = latest[max(0, len(latest)-n):]
	}
	return latest, nil
}

func (r *Reader) lastOf(path string, n int) ([]Entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r.read[path] = info.Size()
	var entries []Entry
	err = eachLineBackward(file, info.Size(), func(line []byte, offset int64) bool {
		entry, picked, whole := r.pick(path, line, offset)
		if !whole && offset+int64(len(line)) == info.Size() {
			r.read[path] = offset
		}
		if picked && len(entries) < n {
			entries = append(entries, entry)
		}
		return len(entries) < n
	})
	slices.Reverse(entries)
	return entries, err
}

// merge keeps the order within each log, even where the clock went back.
func merge(a, b []Entry) []Entry {
	merged := make([]Entry, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Timestamp.Before(a[0].Timestamp) {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

func (r *Reader) paths() ([]string, error) {
	if r.read == nil {
		r.read = map[string]int64{}
	}
	return r.Logs()
}

func (r *Reader) hasGrown(path string) bool {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() < r.read[path] {
		delete(r.read, path) // pruned, and perhaps begun again
	}
	return err != nil || info.Size() > r.read[path]
}

// pick parses a line. It is not whole if it may still be being written.
func (r *Reader) pick(path string, line []byte, offset int64) (entry Entry, picked, whole bool) {
	trimmed := trimLine(line)
	entry, err := parseEntry(path, trimmed)
	if err != nil && isEnded(line) && len(trimmed) > 0 {
		r.warn(path, offset, err)
	}
	return entry, err == nil && r.Filter.picks(entry), err == nil || isEnded(line)
}

func (r *Reader) warn(path string, offset int64, err error) {
	if r.Warn != nil {
		r.Warn(fmt.Errorf("%s: passed over the line at byte %d: %w; see 'jail log --verify'", path, offset, err))
	}
}

// A source is a log with its next entry in hand.
type source struct {
	path  string
	head  Entry
	file  *os.File
	lines *lineReader
}

func (s *source) close() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
		s.file, s.lines = nil, nil
	}
}

// enqueue keeps the source with the earliest entry last.
func enqueue(waiting []*source, s *source) []*source {
	at, _ := slices.BinarySearchFunc(waiting, s, func(a, b *source) int { return b.head.Timestamp.Compare(a.head.Timestamp) })
	return slices.Insert(waiting, at, s)
}

func (r *Reader) advance(s *source) (found bool, err error) {
	if s.file == nil {
		if s.file, err = os.Open(s.path); errors.Is(err, fs.ErrNotExist) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		from := r.read[s.path]
		s.lines = newLineReader(io.NewSectionReader(s.file, from, math.MaxInt64-from))
		s.lines.offset = from
	}
	for !found {
		offset := s.lines.offset
		line, err := s.lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case errors.Is(err, errLongLine):
			r.warn(s.path, offset, err)
		case err != nil:
			return false, err
		default:
			var whole bool
			if s.head, found, whole = r.pick(s.path, line, offset); !whole {
				return false, nil
			}
		}
		r.read[s.path] = s.lines.offset
	}
	return true, nil
}
