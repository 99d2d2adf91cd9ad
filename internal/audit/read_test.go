package audit

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"
)

func actionsOf(entries []Entry) string {
	var actions []string
	for _, entry := range entries {
		if entry.AgentID != SystemAgent {
			actions = append(actions, entry.Action)
		}
	}
	return strings.Join(actions, " ")
}

func TestLogsAreReadAsOneAndFiltered(t *testing.T) {
	s := newStore(t)
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	logs, tips := map[string][]byte{}, map[string]position{}
	for i, e := range []struct{ session, agent, action, decision string }{
		{"b", "ann", "one", "allow"}, {"a", "bob", "two:x", "deny"}, {"a", "ann", "three", "deny"}, {"b", "bob", "four", "allow"},
	} {
		body := appendBody(nil, "did:jail:"+e.agent+":"+e.session, e.action, e.decision, nil)
		logs[e.session], tips[e.session] = appendLine(logs[e.session], tips[e.session], start.Add(time.Duration(i)*time.Hour), body)
		writeFile(t, s.Path(e.session), logs[e.session])
	}
	for filter, want := range map[Filter]string{
		{}:                                "one two:x three four",
		{Agent: "ann"}:                    "one three",
		{Agent: "did:jail:bob:b"}:         "four",
		{Decision: "DENY"}:                "two:x three",
		{Action: "two"}:                   "two:x",
		{Since: start.Add(2 * time.Hour)}: "three four",
		{Agent: "an"}:                     "",
	} {
		if got := actionsOf(readAll(t, &Reader{Logs: s.Logs, Filter: filter})); got != want {
			t.Errorf("%+v: got %q, want %q", filter, got, want)
		}
		last, err := (&Reader{Logs: s.Logs, Filter: filter}).Last(3)
		must(t, err)
		if words := strings.Fields(want); actionsOf(last) != strings.Join(words[max(0, len(words)-3):], " ") {
			t.Errorf("the last 3 of %+v: got %q", filter, actionsOf(last))
		}
	}
}

func TestReadingBackwardsCrossesBlocks(t *testing.T) {
	path := newStore(t).add("s", 1000)
	all := readAll(t, readerOf(path))
	last, err := readerOf(path).Last(2000)
	must(t, err)
	if len(all) != 1001 || !slices.EqualFunc(all, last, func(a, b Entry) bool { return a.Hash == b.Hash }) {
		t.Errorf("read %d entries forwards and %d backwards", len(all), len(last))
	}
}

func TestAHalfWrittenLineWaitsAndADamagedOneWarns(t *testing.T) {
	path := newStore(t).add("s", 1)
	lines, reader, warnings := linesOf(t, path), readerOf(path), 0
	reader.Warn = func(error) { warnings++ }
	writeFile(t, path, lines[0], []byte("junk\n"), lines[1][:40])
	before := readAll(t, reader)
	writeFile(t, path, lines[0], []byte("junk\n"), lines[1])
	if after := readAll(t, reader); len(before) != 1 || actionsOf(after) != "shell_run" || warnings != 1 {
		t.Errorf("got %d entries, then %q, with %d warnings", len(before), actionsOf(after), warnings)
	}
}

func TestFollowSeesANewLog(t *testing.T) {
	s := newStore(t)
	s.add("old", 0)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var sessions []string
	must(t, (&Reader{Logs: s.Logs}).Follow(ctx, func(entry Entry) error {
		if sessions = append(sessions, SessionOf(entry.Path)); len(sessions) == 1 {
			s.add("new", 0)
		} else {
			cancel()
		}
		return nil
	}))
	if !slices.Equal(sessions, []string{"old", "new"}) {
		t.Errorf("got %q", sessions)
	}
}
