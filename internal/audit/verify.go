package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// A Report is what verification found in one log.
type Report struct {
	Path string `json:"path"`
	// Entries counts the good entries before any fault, and Tip is the last one's hash.
	Entries int64  `json:"entries"`
	Tip     string `json:"tip"`
	// Fault is the first sign of tampering, or nil.
	Fault *Fault `json:"fault,omitempty"`
	// TornLine is the number of a last line whose write was cut short, or 0.
	TornLine int64 `json:"torn_line,omitempty"`
	// Notes say what could not be checked.
	Notes []string `json:"notes,omitempty"`

	links   []link
	toolkit bool
}

// A Fault is a place where a log differs from what was written.
type Fault struct {
	// Line counts from 1. It is 0 for a fault of the whole file.
	Line    int64  `json:"line"`
	Problem string `json:"problem"`
}

// A link is a SessionLinked entry's claim on another log.
type link struct {
	line          int64
	hash, session string
}

// maxLinks bounds the memory for a file of many chains.
const maxLinks = 10_000

// Verify checks the hashes, sequence numbers and links of a log, ours or the
// Agent Governance Toolkit's, in constant memory. Others are further files in
// which its link to an earlier session may be found. The error is for a file
// that can't be read.
func Verify(dataDir, path string, others ...string) (Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return Report{}, err
	}
	defer file.Close()
	report, err := verifyChain(file)
	report.Path = path
	if err != nil {
		return report, err
	}
	return report, report.resolveLinks(dataDir, others)
}

func verifyChain(in io.Reader) (Report, error) {
	var v verifier
	lines := newLineReader(in)
	if start, _ := lines.in.Peek(64); bytes.HasPrefix(bytes.TrimSpace(trimLine(start)), []byte("[")) {
		return v.checkToolkitExport(lines.in)
	}
	for v.Fault == nil {
		line, err := lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return v.finish(), nil
		case errors.Is(err, errLongLine):
			v.fail(lines.number, err.Error())
		case err != nil:
			return v.finish(), err
		default:
			v.checkLine(lines.number, line)
		}
		if err == nil && !isEnded(line) {
			break // whatever follows was written since
		}
	}
	return v.finish(), nil
}

type verifier struct {
	Report
	// seq and previous are what the next entry must hold.
	seq      int64
	previous []byte
	chains   int
	unhashed bool
}

func (v *verifier) fail(line int64, problem string) { v.Fault = &Fault{line, problem} }

func (v *verifier) finish() Report {
	v.Tip = string(v.previous)
	if v.Entries == 0 && v.Fault == nil {
		v.Notes = append(v.Notes, "it has no entries, and only a tip or a later session's link would show that it was emptied")
	}
	if v.chains > 1 {
		v.Notes = append(v.Notes, fmt.Sprintf("it holds %d chains end to end, and entries dropped from the end of one would not show", v.chains))
	}
	if v.unhashed {
		v.Notes = append(v.Notes, "it has members that the toolkit's hash does not cover")
	}
	return v.Report
}

func (v *verifier) checkLine(number int64, raw []byte) {
	line := trimLine(raw)
	if len(line) == 0 {
		return
	}
	f, framed := parseFrame(line)
	if v.Entries == 0 {
		// The first entry settles the format for the file.
		v.toolkit = (!framed || !f.hashMatches()) && isToolkitLine(line)
	}
	switch {
	case v.toolkit:
		v.checkToolkitLine(number, line, isEnded(raw))
	case !framed && !isEnded(raw) && isTorn(line, v.seq):
		v.TornLine = number
	case !framed:
		v.fail(number, "it is not an entry: the line was changed or added")
	case v.chain(number, f, f.hashMatches()) && f.seq == 0:
		v.noteOwnLink(number, line)
	}
}

// chain checks an entry's place in the chain, and moves past it if it is good.
func (v *verifier) chain(number int64, f frame, hashMatches bool) bool {
	switch {
	case !hashMatches:
		v.fail(number, "the hash does not match the content: the line was changed")
	case f.seq != v.seq:
		v.fail(number, fmt.Sprintf("seq is %d where %d is due: entries were dropped, added or moved", f.seq, v.seq))
	case !bytes.Equal(f.previous, v.previous):
		v.fail(number, "previous_hash is not the hash of the entry before: one of the two was replaced")
	default:
		v.seq++
		v.Entries++
		v.previous = append(v.previous[:0], f.hash...)
	}
	return v.Fault == nil
}

func (v *verifier) noteOwnLink(number int64, line []byte) {
	if entry, err := parseEntry("", line); err == nil {
		v.noteLink(number, entry.Action, previousSession(entry))
	}
}

func (v *verifier) noteLink(number int64, action, session string) {
	hash, linked := strings.CutPrefix(action, linkPrefix)
	switch {
	case !linked || hash == "":
	case len(v.links) == maxLinks:
		v.fail(number, fmt.Sprintf("the file has more than the limit of %d session links; split it", maxLinks))
	default:
		v.links = append(v.links, link{number, hash, session})
	}
}
