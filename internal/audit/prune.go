package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/statefile"
)

const actionPruned = "LogPruned"

// A tombstone is the detail of a LogPruned entry: what is needed to verify the
// logs and tips that refer to a log that has gone.
type tombstone struct {
	Session   string    `json:"session"`
	Seq       int64     `json:"last_seq"`
	Timestamp time.Time `json:"last_timestamp"`
	Tip       string    `json:"tip"`
	Linked    []string  `json:"linked"`
}

// A Pruning is what became of one old log.
type Pruning struct {
	Path    string
	Entries int64
	// Kept is why the log stays, or "" if it goes.
	Kept string
}

// Prune removes the logs whose last entry is older than cutoff, and records
// each in the project's ledger so that the rest still verify. With dryRun it
// only says what it would do.
func (p Project) Prune(cutoff time.Time, dryRun bool) ([]Pruning, error) {
	paths, err := p.Logs()
	var results []Pruning
	for _, path := range paths {
		tip, err := TipOf(path)
		if SessionOf(path) == ledgerName || err == nil && (tip.Hash == "" || !tip.Timestamp.Before(cutoff)) {
			continue
		}
		kept, err := p.reasonToKeep(path, tip)
		if err == nil && kept == "" {
			kept, err = p.remove(path, tip, dryRun)
		}
		if err != nil {
			return results, err
		}
		results = append(results, Pruning{path, tip.Seq + 1, kept})
	}
	return results, err
}

// reasonToKeep holds no lock, so that verifying a long log delays no run.
func (p Project) reasonToKeep(path string, tip Tip) (string, error) {
	report, err := Verify("", path)
	if err != nil {
		return "", err
	}
	if report.Fault != nil {
		return "it does not verify, and pruning would hide that; see 'jail log --verify'", nil
	}
	return p.exportLagging(tip)
}

func (p Project) remove(path string, tip Tip, dryRun bool) (kept string, err error) {
	// The log's lock first, as an appender takes them.
	log, err := statefile.Lock(path)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, log.Unlock()) }()
	pointer, err := p.lockLatest()
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, pointer.Unlock()) }()

	if latest, _ := p.latest(pointer); latest == tip.Session {
		return "the next session will link to it", nil
	}
	if now, err := tipOf(path); err != nil || now.hash != tip.Hash {
		return "it is in use", err
	}
	if dryRun {
		return "", nil
	}
	// Recorded first: a kill then leaves a spare tombstone, never a broken link.
	if err := p.bury(tip); err != nil {
		return "", err
	}
	return "", errors.Join(os.Remove(path), p.forgetExports(tip.Session))
}

func (p Project) bury(tip Tip) error {
	linked, err := p.linksTo(tip.Session)
	if err != nil {
		return err
	}
	ledger, err := p.open(ledgerName)
	if err != nil {
		return err
	}
	return errors.Join(ledger.Append(SystemAgent, actionPruned, decisionNoted, Detail{
		own("session", tip.Session), Int("last_seq", tip.Seq), own("last_timestamp", tip.Timestamp.Format(time.RFC3339Nano)),
		own("tip", tip.Hash), Strings("linked", linked),
	}), ledger.Close())
}

// linksTo lists the hashes of a session's entries that other logs link to. A
// link that is already broken is left out, and so stays broken.
func (p Project) linksTo(session string) ([]string, error) {
	paths, err := p.Logs()
	if err != nil {
		return nil, err
	}
	var hashes []string
	for _, path := range paths {
		var first Entry
		err := eachLine(path, func(line []byte) bool {
			first, _ = parseEntry(path, line)
			return false
		})
		if err != nil {
			return nil, err
		}
		hash, linked := strings.CutPrefix(first.Action, linkPrefix)
		if !linked || previousSession(first) != session {
			continue
		}
		if found, err := p.accountsFor(hash, []string{p.Path(session)}); err != nil {
			return nil, err
		} else if found {
			hashes = append(hashes, hash)
		}
	}
	return hashes, nil
}

// findPruned reports whether the ledger has a tombstone that fits.
func (p Project) findPruned(fits func(tombstone) bool) (found bool, err error) {
	err = eachLine(p.Path(ledgerName), func(line []byte) bool {
		var entry struct{ Detail tombstone }
		f, framed := parseFrame(line)
		found = framed && f.hashMatches() && json.Unmarshal(line, &entry) == nil && fits(entry.Detail)
		return !found
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("reading the record of pruned logs: %w", err)
	}
	return found, nil
}
