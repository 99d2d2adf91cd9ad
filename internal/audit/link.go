package audit

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/statefile"
)

const linkPrefix = "SessionLinked:prev="

// lockLatest locks the file that names the session started last. The name
// spares a new session a scan of the folder, and the lock keeps two new
// sessions from naming the same predecessor.
func (p Project) lockLatest() (*statefile.Locked, error) {
	return statefile.Lock(filepath.Join(p.dir, ".latest"))
}

// link hands write the first entry of a new session, and makes it the latest.
func (p Project) link(session string, write func(body []byte) error) (err error) {
	pointer, err := p.lockLatest()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pointer.Unlock()) }()

	previous, tip := p.latest(pointer)
	var detail Detail
	if previous != "" {
		detail = Detail{own("previous_session", previous), Int("previous_seq", tip.entries-1)}
	}
	if err := write(appendBody(nil, SystemAgent, linkPrefix+tip.hash, decisionNoted, detail)); err != nil {
		return err
	}
	// Only the first line counts, so a longer name left behind does no harm.
	_, err = pointer.WriteAt([]byte(session+"\n"), 0)
	return err
}

// latest returns the session started last and its tip, or "" if there is none.
func (p Project) latest(pointer io.ReaderAt) (string, position) {
	var buf [maxName + 1]byte
	n, _ := pointer.ReadAt(buf[:], 0) // whatever is wrong with it, the scan answers
	if name, _, _ := strings.Cut(string(buf[:n]), "\n"); CheckSession(name) == nil {
		if tip, err := tipOf(p.Path(name)); err == nil && tip.entries > 0 {
			return name, tip
		}
	}
	return p.lastWritten()
}

// lastWritten passes over what it can't read: one bad log must not keep every
// later session from being recorded.
func (p Project) lastWritten() (session string, tip position) {
	paths, _ := p.Logs()
	var newest time.Time
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || info.ModTime().Before(newest) || SessionOf(path) == ledgerName {
			continue
		}
		if found, err := tipOf(path); err == nil && found.entries > 0 {
			session, tip, newest = SessionOf(path), found, info.ModTime()
		}
	}
	return session, tip
}

// tipOf needs no lock, because a whole line never changes.
func tipOf(path string) (position, error) {
	file, err := os.Open(path)
	if err != nil {
		return position{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return position{}, err
	}
	found, err := readTail(file, info.Size())
	return found.tip, err
}
