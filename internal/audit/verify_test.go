package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// eachChangedByte tries, at each offset, every flipped bit and each byte that a parser cares about.
func eachChangedByte(content []byte, visit func(changed []byte, offset int)) {
	changed := bytes.Clone(content)
	for offset, original := range content {
		values := []byte("\n\r\x00 \"\\[{},0")
		for bit := range 8 {
			values = append(values, original^1<<bit)
		}
		for _, value := range values {
			if changed[offset] = value; value != original {
				visit(changed, offset)
			}
		}
		changed[offset] = original
	}
}

func TestAnyChangedByteIsCaughtOnItsLine(t *testing.T) {
	t.Parallel()
	content := readFile(t, newStore(t).add("s", 2))
	eachChangedByte(content, func(changed []byte, offset int) {
		line := int64(bytes.Count(content[:offset], []byte("\n")) + 1)
		if changed[offset] == '\n' && (offset == 0 || content[offset-1] == '\n') {
			line++ // the new line is blank
		}
		if report := verifyBytes(t, changed); report.Fault == nil || report.Fault.Line != line {
			t.Fatalf("byte %d as %q: got %+v, want a fault at line %d", offset, changed[offset], report.Fault, line)
		}
	})
}

func TestDroppedSwappedAndRepeatedLinesAreCaught(t *testing.T) {
	lines := linesOf(t, newStore(t).add("s", 7))
	for i := range len(lines) - 1 {
		dropped := slices.Delete(slices.Clone(lines), i, i+1)
		wantFault(t, verifyBytes(t, bytes.Join(dropped, nil)), int64(i+1), "dropped, added or moved")
		repeated := slices.Insert(slices.Clone(lines), i, lines[i])
		wantFault(t, verifyBytes(t, bytes.Join(repeated, nil)), int64(i+2), "dropped, added or moved")
		for j := i + 1; j < len(lines); j++ {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			wantFault(t, verifyBytes(t, bytes.Join(swapped, nil)), int64(i+1), "dropped, added or moved")
		}
	}
}

func TestALineWithARecomputedHashBreaksTheNext(t *testing.T) {
	lines := linesOf(t, newStore(t).add("s", 2))
	first, _ := parseFrame(trimLine(lines[0]))
	lines[1], _ = appendLine(nil, first.position(), time.Now(), appendBody(nil, testAgent, "harmless", "allow", nil))
	wantFault(t, verifyBytes(t, bytes.Join(lines, nil)), 3, "previous_hash")
}

func TestACutLineIsTornOnlyAtTheEnd(t *testing.T) {
	lines := linesOf(t, newStore(t).add("s", 2))
	wantFault(t, verifyBytes(t, slices.Concat(lines[0], lines[1][:50], []byte("\n"), lines[2])), 2, "not an entry")
	wantFault(t, verifyBytes(t, slices.Concat(lines[0], lines[2][:50])), 2, "not an entry")
}

func TestALogSavedByAnEditorVerifies(t *testing.T) {
	content := string(readFile(t, newStore(t).add("s", 2)))
	for name, saved := range map[string]string{
		"BOM":                 byteOrderMark + content,
		"CRLF":                strings.ReplaceAll(content, "\n", "\r\n"),
		"no last newline":     strings.TrimSuffix(content, "\n"),
		"blank lines":         strings.ReplaceAll(content, "\n", "\n\n"),
		"BOM and blank lines": byteOrderMark + "\r\n" + content,
	} {
		t.Run(name, func(t *testing.T) { wantIntact(t, verifyBytes(t, []byte(saved)), 3) })
	}
}

func TestAnEndlessLineNamesTheLimit(t *testing.T) {
	wantFault(t, verifyBytes(t, bytes.Repeat([]byte("x"), maxLine+1)), 1, "limit of 1048576 bytes")
}

func TestVerifyingAllocatesNothingPerEntry(t *testing.T) {
	s := newStore(t)
	allocations := func(content []byte) float64 { return testing.AllocsPerRun(3, func() { verifyBytes(t, content) }) }
	few := allocations(readFile(t, s.add("s", 10)))
	if many := allocations(readFile(t, s.add("s", 2000))); many > few+10 {
		t.Errorf("%v allocations for 10 entries, %v for 2010", few, many)
	}
}

func TestANewSessionLinksToTheLatestAndAResumedOneDoesNot(t *testing.T) {
	s := newStore(t)
	first := s.add("first", 2)
	tip := tipAt(t, first)
	second := readAll(t, readerOf(s.add("second", 1)))
	if second[0].Action != "SessionLinked:prev="+tip.Hash || second[0].AgentID != "system" {
		t.Errorf("got %s, want a link to %s", second[0].Line, tip.Hash)
	}
	links := readerOf(s.add("first", 2))
	links.Filter.Action = "SessionLinked"
	if got := readAll(t, links); len(got) != 1 || got[0].Action != "SessionLinked:prev=" {
		t.Errorf("the resumed session has the links %+v", got)
	}
	s.verifyAll() // although the first has grown past the hash that the second names
}

func TestALinkSurvivesTheLossOfItsPointer(t *testing.T) {
	s := newStore(t)
	tip := tipAt(t, s.add("first", 2))
	writeFile(t, filepath.Join(s.dir, ".latest"), []byte("../nonsense"))
	if link := readAll(t, readerOf(s.add("second", 0)))[0]; link.Action != linkPrefix+tip.Hash {
		t.Errorf("got %s", link.Line)
	}
}

func TestALinkShowsWhatBecameOfTheEarlierLog(t *testing.T) {
	for name, damage := range map[string]func(path string){
		"removed":   func(path string) { must(t, os.Remove(path)) },
		"truncated": func(path string) { writeFile(t, path, linesOf(t, path)[:2]...) },
		"rewritten": func(path string) { writeFile(t, path, readFile(t, newStore(t).add("first", 2))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t)
			first, second := s.add("first", 2), s.add("second", 1)
			wantIntact(t, s.verify(second), 2)
			damage(first)
			wantFault(t, s.verify(second), 1, "the log of first was removed, cut short or rewritten")
		})
	}
}

func TestALogCopiedAloneSaysItsLinkWasNotChecked(t *testing.T) {
	s := newStore(t)
	s.add("first", 1)
	alone := filepath.Join(t.TempDir(), "second.jsonl")
	writeFile(t, alone, readFile(t, s.add("second", 1)))
	report := s.verify(alone)
	wantIntact(t, report, 2)
	if len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "not checked") {
		t.Errorf("got the notes %q", report.Notes)
	}
}

func TestTipsShowWhatAChainCannot(t *testing.T) {
	s := newStore(t)
	path := s.add("s", 3)
	tip, lines := tipAt(t, path), linesOf(t, path)
	wantIntact(t, s.verify(s.add("s", 2), tip), 6)

	writeFile(t, path, lines[:2]...)
	wantIntact(t, s.verify(path), 2)
	wantFault(t, s.verify(path, tip), 3, "truncated")

	wantIntact(t, s.verify(s.add("s", 5)), 7)
	wantFault(t, s.verify(path, tip), 4, "rewritten")

	must(t, os.Remove(path))
	wantFault(t, s.verify(path, tip), 0, "missing")
}

// The files in testdata/v1 are never to be regenerated: users keep such logs.
func TestVersion1LogsStayReadable(t *testing.T) {
	s := newStore(t)
	must(t, os.CopyFS(s.dir, os.DirFS("testdata/v1")))
	s.verifyAll()
	wantIntact(t, s.verify(s.Path("review")), 5)
	entries := readAll(t, readerOf(s.Path("review")))
	if got := entries[2]; got.Agent() != "claude" || got.Decision != "deny" || !bytes.Contains(got.Detail, []byte("Grüße")) {
		t.Errorf("got %s", got.Line)
	}
	wantIntact(t, s.verify(s.add("review", 1)), 6)
	s.add("new", 1)
	s.verifyAll()

	must(t, os.Remove(s.Path(ledgerName)))
	wantFault(t, s.verify(s.Path("review")), 1, "removed")
}

func FuzzDamagedLogs(f *testing.F) {
	f.Add(readFile(f, "testdata/v1/review.jsonl"))
	f.Add([]byte(toolkitLog(3)))
	f.Add([]byte(`[{"seq":0}]`))
	f.Add([]byte(`{"seq":0,`))
	f.Fuzz(func(t *testing.T, content []byte) {
		before := verifyBytes(t, content)
		s := newStore(t)
		writeFile(t, s.Path("s"), content)
		last, err := readerOf(s.add("s", 1)).Last(1)
		if err != nil || len(last) != 1 || last[0].AgentID != testAgent {
			t.Fatalf("the appended entry was read back as %+v, %v", last, err)
		}
		if after := verifyBytes(t, readFile(t, s.Path("s"))); before.Entries > 0 && before.Fault != nil && after.Fault == nil {
			t.Fatalf("appending hid the fault %+v", before.Fault)
		}
	})
}

func TestAnEmptyLogSaysThatItProvesNothing(t *testing.T) {
	if report := verifyBytes(t, nil); report.Fault != nil || len(report.Notes) != 1 {
		t.Errorf("got %+v", report)
	}
}
