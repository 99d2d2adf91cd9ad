package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// toolkitLog writes a chain as the toolkit's users do, with times and text
// that are hashed in one form and written in another.
func toolkitLog(entries int, firstAction ...string) string {
	times := [][2]string{
		{"05.1234567+00:00", "05.1234567+00:00"}, {"06.1200000+00:00", "06.12+00:00"},
		{"07.0000000+00:00", "07+00:00"}, {"08.5000000+00:00", `08.5000000\u002B00:00`},
	}
	var log strings.Builder
	previous := ""
	for seq := range entries {
		when, hashed, written := times[seq%len(times)], "ls | wc > é", `ls | wc \u003E \u00E9`
		if seq < len(firstAction) {
			hashed, written = firstAction[seq], firstAction[seq]
		}
		hash := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d|2026-01-02T03:04:%s|did:mesh:a|%s|allow|%s", seq, when[0], hashed, previous)))
		fmt.Fprintf(&log, `{"seq":%d,"timestamp":"2026-01-02T03:04:%s","agent_id":"did:mesh:a","action":"%s","decision":"allow","previous_hash":%q,"hash":%q}`+"\n",
			seq, when[1], written, previous, hash)
		previous = hash
	}
	return log.String()
}

func toolkitExport(t *testing.T, log string) []byte {
	array := "[" + strings.ReplaceAll(strings.TrimSpace(log), "\n", ",") + "]"
	var indented bytes.Buffer
	must(t, json.Indent(&indented, []byte(strings.NewReplacer("agent_id", "agentId", "previous_hash", "previousHash").Replace(array)), "", "  "))
	return indented.Bytes()
}

func TestToolkitChainsVerify(t *testing.T) {
	wantIntact(t, verifyBytes(t, []byte(toolkitLog(8))), 8)
	wantIntact(t, verifyBytes(t, toolkitExport(t, toolkitLog(8))), 8)
	wantIntact(t, verifyBytes(t, append([]byte(byteOrderMark+"\r\n  "), toolkitExport(t, toolkitLog(2))...)), 2)
	wantIntact(t, verifyBytes(t, []byte(strings.ReplaceAll(toolkitLog(2), "\n", " \r\n"))), 2)
}

func TestToolkitTamperingIsCaught(t *testing.T) {
	log := toolkitLog(4)
	lines := strings.SplitAfter(log, "\n")
	changed := lines[0] + strings.Replace(lines[1], "allow", "deny", 1)
	wantFault(t, verifyBytes(t, []byte(changed)), 2, "the line was changed")
	wantFault(t, verifyBytes(t, toolkitExport(t, changed)), 19, "the line was changed")
	wantFault(t, verifyBytes(t, []byte(lines[0]+lines[2])), 2, "dropped")
	wantFault(t, verifyBytes(t, []byte(strings.Replace(log, `"seq":1`, `"Seq":1`, 1))), 2, "seq is missing")
	wantFault(t, verifyBytes(t, toolkitExport(t, log)[:100]), 2, "not an array")
	if report := verifyBytes(t, []byte(log[:len(log)-30])); report.Fault != nil || report.TornLine != 4 {
		t.Errorf("a torn line: got %+v", report)
	}
}

func TestToolkitWeaknessesAreNamed(t *testing.T) {
	for log, note := range map[string]string{
		toolkitLog(2) + toolkitLog(2):                           "2 chains",
		strings.Replace(toolkitLog(4), "}", `,"extra":"x"}`, 1): "does not cover",
	} {
		report := verifyBytes(t, []byte(log))
		wantIntact(t, report, 4)
		if len(report.Notes) != 1 || !strings.Contains(report.Notes[0], note) {
			t.Errorf("got the notes %q, want %q", report.Notes, note)
		}
	}
}

func TestToolkitLinksResolveAcrossSessionFolders(t *testing.T) {
	s, root := newStore(t), t.TempDir()
	first, second := filepath.Join(root, "a", "audit-chain.jsonl"), filepath.Join(root, "b", "audit-chain.jsonl")
	writeFile(t, first, []byte(toolkitLog(3)))
	writeFile(t, second, []byte(toolkitLog(2, linkPrefix+s.verify(first).Tip)))
	wantIntact(t, s.verify(second), 2)
	writeFile(t, first, []byte(toolkitLog(2)))
	wantFault(t, s.verify(second), 1, "no log beside it holds")
}

func TestToolkitLogsCanBeRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit-chain.jsonl")
	writeFile(t, path, []byte(toolkitLog(4)))
	if entries := readAll(t, readerOf(path)); len(entries) != 4 || entries[3].Timestamp.Second() != 8 || entries[3].Action != "ls | wc > é" {
		t.Errorf("got %+v", entries)
	}
}
