// Package audit writes, reads and verifies the hash-chained log.
//
// A log is a file of JSON lines, each holding the hash of the one before. Any
// number of processes may append to it at once, and be killed at any moment.
package audit

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/jail-sandbox/jail/internal/statefile"
)

// SystemAgent is the agent_id of the entries that jail writes for itself.
const SystemAgent = "system"

const (
	actionRepaired = "TornLineRemoved"
	decisionNoted  = "allow"
)

// A Log is one session's log, open for appending. It is safe for concurrent use.
type Log struct {
	project Project
	session string

	mu     sync.Mutex
	file   *os.File // nil if it must be opened again
	closed bool
	// last is the tail as this process left it. It holds while the size does.
	last tail
	line []byte
}

// Open opens a session's log, or the day's shared one if session is empty. A
// new log starts with an entry that links it to the project's latest.
func Open(dataDir, project, session string) (*Log, error) {
	if session == "" {
		session = DailySession(time.Now())
	}
	if err := errors.Join(checkName("project", project), CheckSession(session)); err != nil {
		return nil, err
	}
	return ProjectIn(dataDir, project).open(session)
}

func (p Project) open(session string) (*Log, error) {
	file, err := statefile.Open(p.Path(session))
	if err != nil {
		return nil, fmt.Errorf("audit log: %w", err)
	}
	log := &Log{project: p, session: session, file: file}
	info, err := file.Stat()
	if err == nil && info.Size() == 0 {
		err = log.write(nil)
	}
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}

// Session is the log's name, which for a run with no named session is the day's.
func (l *Log) Session() string { return l.session }

// Path is the log's file.
func (l *Log) Path() string { return l.project.Path(l.session) }

// Append adds an entry, with the secrets in its action and detail masked. If
// it fails, the log is left as it was.
func (l *Log) Append(agentID, action, decision string, detail Detail) error {
	return l.write(appendBody(make([]byte, 0, 512), agentID, mask(action), decision, detail))
}

// Tip returns the sequence number and hash of the log's last entry, whoever wrote it.
func (l *Log) Tip() (seq int64, hash string, err error) {
	if err := l.write(nil); err != nil {
		return 0, "", err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last.tip.entries - 1, l.last.tip.hash, nil
}

// Close closes the log. Later appends fail.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.closeFile()
}

func (l *Log) closeFile() error {
	if l.file == nil {
		return nil
	}
	err := l.file.Close()
	l.file = nil
	return err
}

// write adds body, if there is one, after whatever the log needs first.
func (l *Log) write(body []byte) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		if err != nil {
			err = fmt.Errorf("audit log of %s: %w", l.session, err)
		}
	}()
	size, err := l.lockFile()
	if err != nil {
		return err
	}
	return errors.Join(l.writeLocked(size, body), statefile.UnlockFile(l.file))
}

// lockFile locks the log and returns its size. If the file was pruned or
// replaced since it was opened, it moves to the one now at its path.
func (l *Log) lockFile() (int64, error) {
	for !l.closed {
		if l.file == nil {
			file, err := statefile.Open(l.Path())
			if err != nil {
				return 0, err
			}
			l.file, l.last = file, tail{}
		}
		if err := statefile.LockFile(l.file); err != nil {
			return 0, errors.Join(err, l.closeFile())
		}
		info, err := l.file.Stat()
		if err == nil && !statefile.Unlinked(info) {
			return info.Size(), nil
		}
		if err := errors.Join(err, statefile.UnlockFile(l.file), l.closeFile()); err != nil {
			return 0, err
		}
	}
	return 0, os.ErrClosed
}

func (l *Log) writeLocked(size int64, body []byte) error {
	var torn []byte
	if size != l.last.end {
		found, err := readTail(l.file, size)
		if err != nil {
			return err
		}
		if torn, found.torn = found.torn, nil; torn != nil {
			if err := l.file.Truncate(found.end); err != nil {
				return err
			}
		}
		l.last = found
	}
	if l.last.tip.entries == 0 && l.session != ledgerName {
		if err := l.project.link(l.session, l.chain); err != nil {
			return err
		}
	}
	if torn != nil {
		detail := Detail{Int("bytes", len(torn)), String("text", string(torn))}
		if err := l.chain(appendBody(nil, SystemAgent, actionRepaired, decisionNoted, detail)); err != nil {
			return err
		}
	}
	if body == nil {
		return nil
	}
	return l.chain(body)
}

// chain writes one entry in one system call, and takes back a partial write.
func (l *Log) chain(body []byte) error {
	l.line = l.line[:0]
	if l.last.unended {
		l.line = append(l.line, '\n')
	}
	var tip position
	l.line, tip = appendLine(l.line, l.last.tip, time.Now(), body)
	if _, err := l.file.WriteAt(l.line, l.last.end); err != nil {
		// If this fails too, the next append finds a torn line and removes it.
		_ = l.file.Truncate(l.last.end)
		return err
	}
	l.last = tail{tip: tip, end: l.last.end + int64(len(l.line))}
	return nil
}
