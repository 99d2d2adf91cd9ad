package audit

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"
)

// prune returns the reason that each old session was kept, or "" if it went.
func (s store) prune(cutoff time.Time, dryRun bool) map[string]string {
	s.t.Helper()
	results, err := s.Prune(cutoff, dryRun)
	must(s.t, err)
	kept := map[string]string{}
	for _, result := range results {
		kept[SessionOf(result.Path)] = result.Kept
	}
	return kept
}

func tomorrow() time.Time { return time.Now().Add(24 * time.Hour) }

func (s store) wantLogs(want string) {
	s.t.Helper()
	paths, err := s.Logs()
	must(s.t, err)
	for i := range paths {
		paths[i] = SessionOf(paths[i])
	}
	if got := strings.Join(paths, " "); got != want {
		s.t.Fatalf("got the logs %q, want %q", got, want)
	}
}

func TestPruningLeavesTheRestVerifiable(t *testing.T) {
	s := newStore(t)
	s.add("a", 2)
	early := tipAt(t, s.add("b", 2))
	s.add("c", 2)
	late := tipAt(t, s.add("b", 2)) // c links to an entry that is no longer b's tip

	s.prune(early.Timestamp.Add(-time.Hour), false)
	s.prune(tomorrow(), true)
	s.wantLogs("a b c")

	if kept := s.prune(tomorrow(), false); !strings.Contains(kept["c"], "will link to it") {
		t.Errorf("got %q", kept)
	}
	s.wantLogs(".pruned c")
	s.add("d", 1)
	s.verifyAll()
	if report := s.verify(s.Path("b"), early, late); report.Fault != nil || len(report.Notes) != 1 {
		t.Errorf("the tips of a pruned log: got %+v", report)
	}
	s.add("b", 1)
	s.verifyAll()
}

func TestPruningHidesNoDamage(t *testing.T) {
	s := newStore(t)
	changed, cut := s.add("changed", 2), s.add("cut", 2)
	tip, latest := tipAt(t, cut), s.add("latest", 1)
	writeFile(t, changed, bytes.Replace(readFile(t, changed), []byte("go test"), []byte("go vet "), 1))
	writeFile(t, cut, linesOf(t, cut)[:2]...)

	if kept := s.prune(tomorrow(), false); !strings.Contains(kept["changed"], "does not verify") {
		t.Errorf("got %q", kept)
	}
	s.wantLogs(".pruned changed latest")
	wantFault(t, s.verify(latest), 1, "cut short")
	wantFault(t, s.verify(cut, tip), 0, "missing")
}

func TestPruningWaitsForACollector(t *testing.T) {
	s := newStore(t)
	s.add("old", 2)
	s.add("latest", 1)
	outbox, err := s.Outbox("collector")
	must(t, err)
	defer outbox.Close()
	if kept := s.prune(tomorrow(), false); !strings.Contains(kept["old"], "jail log export") {
		t.Fatalf("got %q", kept)
	}
	must(t, outbox.Drain(func([]Entry) error { return nil }, func(err error) { t.Error(err) }))
	s.prune(tomorrow(), false)
	if _, err := os.Stat(s.Path("old")); err == nil {
		t.Error("the exported log was kept")
	}
}
