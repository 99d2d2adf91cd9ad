package audit

import (
	"bytes"
	"errors"
	"io"
)

// A tail is what an appender needs to know about the end of a log.
type tail struct {
	tip position
	// end is where the next write goes.
	end int64
	// torn is the remains of an interrupted write, which lie from end on.
	torn []byte
	// unended says that the last line, which stays, lacks its newline.
	unended bool
}

var errNoTip = errors.New("there is no entry near its end to chain to; see 'jail log --verify', then move the file away")

// readTail reads backwards from size, so its cost does not grow with the log.
func readTail(file io.ReaderAt, size int64) (tail, error) {
	for window := int64(2 << 10); window <= 8*maxLine; window *= 8 {
		start := max(0, size-window)
		data := make([]byte, size-start)
		// A reader that holds no lock may find a torn line gone.
		n, err := file.ReadAt(data, start)
		if err != nil && !errors.Is(err, io.EOF) {
			return tail{}, err
		}
		if t, found := parseTail(data[:n], start); found {
			return t, nil
		}
	}
	return tail{}, errNoTip
}

// parseTail passes over damaged lines: they stay in place for verification to
// name, and must not switch the log off.
func parseTail(data []byte, offset int64) (tail, bool) {
	t := tail{end: offset + int64(len(data))}
	for rest := data; len(rest) > 0; {
		start := bytes.LastIndexByte(rest[:len(rest)-1], '\n') + 1
		if start == 0 && offset > 0 {
			break
		}
		if f, ok := parseFrame(trimLine(rest[start:])); ok && isHash(string(f.hash)) {
			t.tip = f.position()
			break
		}
		rest = rest[:start]
	}
	if t.tip.entries == 0 && offset > 0 {
		return t, false
	}
	switch fragment := data[bytes.LastIndexByte(data, '\n')+1:]; {
	case len(fragment) == 0:
	case isTorn(fragment, t.tip.entries):
		t.torn = fragment
		t.end -= int64(len(fragment))
	default:
		t.unended = true
	}
	return t, true
}
