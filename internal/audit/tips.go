package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Tip is the last entry of a log at some moment. Held where this machine
// can't change it, it shows whether the log was later cut short or rewritten.
type Tip struct {
	Host      string    `json:"host,omitempty"`
	Project   string    `json:"project"`
	Session   string    `json:"session"`
	Seq       int64     `json:"seq"`
	Timestamp time.Time `json:"timestamp"`
	Hash      string    `json:"hash"`
}

// TipOf returns a log's tip. Its Hash is empty if the log has no entry.
func TipOf(path string) (Tip, error) {
	var last Entry
	reader := Reader{Logs: func() ([]string, error) { return []string{path}, nil }}
	entries, err := reader.Last(1)
	if len(entries) > 0 {
		last = entries[0]
	}
	last.Path = path
	return last.Tip(), err
}

// Tip is the tip of the log as it was just after this entry.
func (e Entry) Tip() Tip {
	host, _ := os.Hostname() // it only tells a fleet's tips apart
	return Tip{host, projectOf(e.Path).ID(), SessionOf(e.Path), e.Seq, e.Timestamp, e.Hash}
}

// Check says what keeps a tip from being checked, or returns nil.
func (t Tip) Check() error {
	if t.Seq < 0 || !isHash(t.Hash) {
		return errors.New("a tip needs a seq from 0 and a hash of 64 hex digits, as 'jail log tips' prints")
	}
	if t.Session == ledgerName {
		return checkName("project", t.Project)
	}
	return cmp.Or(checkName("project", t.Project), CheckSession(t.Session))
}

// VerifyAgainst verifies the log at path and that it still holds every one of
// tips, which are that log's. The log may be missing.
func VerifyAgainst(dataDir, path string, tips []Tip, others ...string) (Report, error) {
	report, err := Verify(dataDir, path, others...)
	missing := errors.Is(err, fs.ErrNotExist) && len(tips) > 0
	if err != nil && !missing || report.Fault != nil || len(tips) == 0 {
		return report, err
	}
	report.Path = path
	tips = slices.SortedFunc(slices.Values(tips), func(a, b Tip) int { return cmp.Compare(a.Seq, b.Seq) })
	var absent []Tip
	if !missing {
		err = eachLine(path, func(line []byte) bool {
			for f, ok := parseFrame(line); ok && len(tips) > 0 && tips[0].Seq <= f.seq; tips = tips[1:] {
				if tips[0].Hash != string(f.hash) {
					absent = append(absent, tips[0])
				}
			}
			return len(tips) > 0
		})
		if err != nil {
			return report, err
		}
	}
	return report, report.explain(append(absent, tips...), missing)
}

// explain turns the first absent tip that pruning doesn't account for into a fault.
func (r *Report) explain(absent []Tip, missing bool) error {
	var burial tombstone
	for _, tip := range absent {
		covers := func(t tombstone) bool {
			return t.Session == tip.Session && (t.Tip == tip.Hash || t.Seq > tip.Seq && !t.Timestamp.Before(tip.Timestamp))
		}
		if covers(burial) {
			continue
		}
		pruned, err := projectOf(r.Path).findPruned(func(t tombstone) bool {
			burial = t
			return covers(t)
		})
		switch {
		case err != nil:
			return err
		case pruned:
			r.Notes = append(r.Notes, fmt.Sprintf("its entries up to seq %d were pruned, so their tips were not checked", burial.Seq))
			continue
		case missing:
			r.Fault = &Fault{Problem: fmt.Sprintf("the log is missing, but a tip shows that it reached seq %d", tip.Seq)}
		case tip.Seq >= r.Entries:
			r.Fault = &Fault{r.Entries + 1, fmt.Sprintf("the log was truncated: it has %d entries, but a tip shows that it reached seq %d", r.Entries, tip.Seq)}
		default:
			r.Fault = &Fault{tip.Seq + 1, fmt.Sprintf("seq %d does not have its tip's hash: the log was rewritten at or before it", tip.Seq)}
		}
		break
	}
	return nil
}

// IsOf reports whether path ends with the tip's project and session, as a copy
// of its log does.
func (t Tip) IsOf(path string) bool {
	path, err := filepath.Abs(path)
	return err == nil && SessionOf(path) == t.Session && projectOf(path).ID() == t.Project
}
