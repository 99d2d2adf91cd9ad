package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func TestLinesHaveTheDocumentedShape(t *testing.T) {
	s := newStore(t)
	shape := regexp.MustCompile(`^(\{"seq":(\d+),"timestamp":"[\d-]{10}T[\d:.]+Z","agent_id":"[^"]+","action":"[^"]+",` +
		`"decision":"allow","detail":\{.*\},"previous_hash":"([0-9a-f]*)"),"hash":"([0-9a-f]{64})"\}\n$`)
	previous := ""
	for seq, line := range linesOf(t, s.add("s", 3)) {
		m := shape.FindStringSubmatch(string(line))
		if m == nil || m[2] != fmt.Sprint(seq) || m[3] != previous || m[4] != fmt.Sprintf("%x", sha256.Sum256([]byte(m[1]))) {
			t.Fatalf("line %d is %s", seq+1, line)
		}
		previous = m[4]
	}
}

func TestLogsArePrivate(t *testing.T) {
	path := newStore(t).add("s", 1)
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode().Perm(), want)
		}
	}
}

func TestRunsWithNoSessionShareTheDaysLog(t *testing.T) {
	lateEvening := time.Date(2026, 3, 1, 23, 30, 0, 0, time.FixedZone("west", -3600))
	if got := DailySession(lateEvening); got != "daily-2026-03-02" {
		t.Errorf("got %s, want the day in UTC", got)
	}
	if got := newStore(t).openLog("").Session(); !strings.HasPrefix(got, "daily-") {
		t.Errorf("got the session %s", got)
	}
}

func TestNamesCannotLeaveTheFolder(t *testing.T) {
	for _, name := range []string{"../x", "a/b", `a\b`, ".pruned", "..", "a\nb", "\xff", strings.Repeat("x", maxName+1)} {
		if _, err := Open(t.TempDir(), "project", name); err == nil || !strings.Contains(err.Error(), "can't name a log") {
			t.Errorf("session %q: got %v", name, err)
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	log := newStore(t).openLog("s")
	must(t, log.Append(testAgent, "use "+token, "allow", Detail{
		String("command", "API_KEY=hunter1 curl https://me:hunter2@example.com -H 'Authorization: Bearer hunter3'"),
		Strings("argv", []string{"tool", "--password", "hunter4 hunter5", "--token=hunter6", "-u", "me:hunter7", token, "--name", "visible"}),
	}))
	got := string(linesOf(t, log.Path())[1])
	if strings.Contains(got, "hunter") || strings.Contains(got, token) {
		t.Errorf("a secret is in %s", got)
	}
	if !strings.Contains(got, `"--password","***"`) || !strings.Contains(got, `"--name","visible"`) {
		t.Errorf("more than secrets is missing from %s", got)
	}
}

func TestHugeDetailsAreCutAndSaySo(t *testing.T) {
	s := newStore(t)
	log := s.openLog("s")
	huge := strings.Repeat("\x01", 2*maxLine)
	must(t, log.Append(huge, huge, huge, Detail{
		String("text", huge), Strings("list", slices.Repeat([]string{"0123456789"}, 50_000)), Float("nan", math.NaN()),
	}))
	wantIntact(t, s.verify(log.Path()), 2)
	detail := string(readAll(t, readerOf(log.Path()))[1].Detail)
	for _, want := range []string{fmt.Sprintf("sha256 %x]", sha256.Sum256([]byte(huge))), "more left out]", `"fields_left_out":1`} {
		if !strings.Contains(detail, want) {
			t.Errorf("the detail lacks %q", want)
		}
	}
}

func TestEveryInterruptedWriteIsTornAndRepaired(t *testing.T) {
	s := newStore(t)
	path := s.add("s", 2)
	lines := linesOf(t, path)
	// The last byte but one completes the entry.
	for cut := 1; cut < len(lines[2])-1; cut++ {
		writeFile(t, path, lines[0], lines[1], lines[2][:cut])
		if report := s.verify(path); report.Fault != nil || report.TornLine != 3 || report.Entries != 2 {
			t.Fatalf("cut at %d: got %+v", cut, report)
		}
		wantIntact(t, s.verify(s.add("s", 1)), 4)
		if repair := readAll(t, readerOf(path))[2]; repair.Action != actionRepaired {
			t.Fatalf("cut at %d: got %s", cut, repair.Line)
		}
	}
}

func TestAppendingAfterOtherEndings(t *testing.T) {
	for name, test := range map[string]struct {
		ending  func(log []byte) []byte
		entries int64
	}{
		"no last newline":      {func(log []byte) []byte { return log[:len(log)-1] }, 4},
		"zeros of a power cut": {func(log []byte) []byte { return append(log, make([]byte, 4096)...) }, 5},
		"CRLF":                 {func(log []byte) []byte { return bytes.ReplaceAll(log, []byte("\n"), []byte("\r\n")) }, 4},
		"torn first line":      {func(log []byte) []byte { return log[:20] }, 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			path := s.add("s", 2)
			writeFile(t, path, test.ending(readFile(t, path)))
			wantIntact(t, s.verify(s.add("s", 1)), test.entries)
		})
	}
}

func TestAppendingNeverHidesTampering(t *testing.T) {
	s := newStore(t)
	path := s.add("s", 2)
	writeFile(t, path, readFile(t, path), []byte("added by hand"))
	s.add("s", 1)
	wantFault(t, s.verify(path), 4, "not an entry")
	if entries := readAll(t, readerOf(path)); len(entries) != 4 {
		t.Errorf("got %d entries, want the log to go on", len(entries))
	}
}

func TestAnOpenLogOutlivesItsFile(t *testing.T) {
	s := newStore(t)
	log := s.openLog("s")
	must(t, os.Remove(log.Path()))
	must(t, log.Append(testAgent, "shell_run", "allow", nil))
	wantIntact(t, s.verify(log.Path()), 2)

	must(t, log.Close())
	if err := log.Append(testAgent, "shell_run", "allow", nil); !errors.Is(err, os.ErrClosed) {
		t.Errorf("after Close: got %v", err)
	}
}

func TestTipIsTheLastEntryWhoeverWroteIt(t *testing.T) {
	s := newStore(t)
	log := s.openLog("s")
	want := tipAt(t, s.add("s", 2))
	if seq, hash, err := log.Tip(); err != nil || seq != 2 || hash != want.Hash {
		t.Errorf("got %d, %s, %v; want 2, %s", seq, hash, err, want.Hash)
	}
}

func FuzzAnyTextStaysOneVisibleEntry(f *testing.F) {
	for _, seed := range []string{"", "hash", `","hash":"`, "a\n{\"seq\":1}", "\x1b[2J\u202e\U000e0041", "\xff\x00", `\`, "日本語"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, key, text string) {
		body := appendBody(nil, text, text, text, Detail{Int("first", 1), String(key, text), Strings("list", []string{key, text})})
		line, _ := appendLine(nil, position{}, time.Now(), body)
		wantIntact(t, verifyBytes(t, line), 1)
		hidden := bytes.ContainsFunc(line[:len(line)-1], func(r rune) bool { return !unicode.IsGraphic(r) })
		if hidden || bytes.Count(line, []byte(hashOpening)) != 1 {
			t.Fatalf("got %q", line)
		}
		var entry Entry
		must(t, json.Unmarshal(line, &entry))
		if utf8.ValidString(text) && len(text) < maxText/12 && entry.Decision != text {
			t.Fatalf("%q was read back as %q", text, entry.Decision)
		}
	})
}
