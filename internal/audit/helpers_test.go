package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testAgent = "did:jail:tester:s"

// A store is a data directory with one project.
type store struct {
	Project
	t       testing.TB
	dataDir string
}

func newStore(t testing.TB) store {
	dataDir := t.TempDir()
	return store{ProjectIn(dataDir, "project"), t, dataDir}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s store) openLog(session string) *Log {
	s.t.Helper()
	log, err := Open(s.dataDir, s.ID(), session)
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, log.Close()) })
	return log
}

// add appends count entries to a session, and returns its log's path.
func (s store) add(session string, count int) string {
	s.t.Helper()
	log := s.openLog(session)
	for i := range count {
		must(s.t, log.Append(testAgent, "shell_run", "allow", Detail{String("command", "go test ./..."), Int("n", i)}))
	}
	must(s.t, log.Close())
	return log.Path()
}

func (s store) verify(path string, tips ...Tip) Report {
	s.t.Helper()
	report, err := VerifyAgainst(s.dataDir, path, tips)
	must(s.t, err)
	return report
}

func (s store) verifyAll() {
	s.t.Helper()
	paths, err := s.Logs()
	must(s.t, err)
	for _, path := range paths {
		if report := s.verify(path); report.Fault != nil {
			s.t.Fatalf("%s: %+v", path, report.Fault)
		}
	}
}

func verifyBytes(t testing.TB, content []byte) Report {
	t.Helper()
	report, err := verifyChain(bytes.NewReader(content))
	must(t, err)
	return report
}

func wantIntact(t testing.TB, report Report, entries int64) {
	t.Helper()
	if report.Fault != nil || report.TornLine != 0 || report.Entries != entries {
		t.Fatalf("got %+v with fault %+v, want %d good entries", report, report.Fault, entries)
	}
}

func wantFault(t testing.TB, report Report, line int64, problem string) {
	t.Helper()
	if report.Fault == nil || report.Fault.Line != line || !strings.Contains(report.Fault.Problem, problem) {
		t.Fatalf("got fault %+v, want %q at line %d", report.Fault, problem, line)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func writeFile(t testing.TB, path string, parts ...[]byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, bytes.Join(parts, nil), 0o600))
}

// linesOf keeps each line's newline.
func linesOf(t testing.TB, path string) (lines [][]byte) {
	t.Helper()
	for line := range bytes.Lines(readFile(t, path)) {
		lines = append(lines, line)
	}
	return lines
}

func readerOf(paths ...string) *Reader {
	return &Reader{Logs: func() ([]string, error) { return paths, nil }}
}

func readAll(t testing.TB, reader *Reader) (entries []Entry) {
	t.Helper()
	must(t, reader.Read(func(entry Entry) error {
		entries = append(entries, entry)
		return nil
	}))
	return entries
}

func tipAt(t testing.TB, path string) Tip {
	t.Helper()
	tip, err := TipOf(path)
	must(t, err)
	return tip
}
