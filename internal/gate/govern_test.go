package gate

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const denyMake = `{"permissions": {"deny": ["Bash(make *)"]}}`

func TestEscalationBoundaries(t *testing.T) {
	const shared = "jail: {escalation: {shared_counter: true}}"
	// A step is a violation's type, "good", "ls", "make ..." or a time to wait,
	// and is the second agent's if it starts with "2:". The last must be the first to stop.
	for _, test := range []struct {
		policy, steps string
		stops         bool
	}{
		{"", "A,B,C", true},
		{"", "A,1h,A,1h,A", true},
		{"", "A,1h,A,1h,good,A", false},
		{"", "A,good,5m,B,good,5m,C", true},
		{"", "A,good,5m,B,good,5m1ns,C", false},
		{"", "A,1h,ls,A,1h,ls,A", true},
		{"", "ConflictingEvidence,ConflictingEvidence", true},
		{"", "A,ConflictingEvidence", true},
		{"", "ConflictingEvidence,good,10m1ns,ConflictingEvidence", false},
		{"", "A,A,2:A,2:A", false},
		{"", "make a,make a,make a", true},
		{"", "make a,1h,make a,1h,make a", true},
		{"", "make a,ls,5m,make a,ls,5m,make a", true},
		{"", "make a,ls,5m,make a,ls,5m1ns,make a", false},
		{"", "make a,make b,make c,make d,make a,make b", false},
		{"", "make a,make a,2:make a", false},
		{"", "A,make a,make a", true},
		{"", "A,A,make a", false},
		{shared, "A,2:ConflictingEvidence,ConflictingEvidence,2:B", true},
		{"jail: {escalation: {limit: 5, window: 1m}}", "A,A,A,A,A", true},
	} {
		t.Run(test.steps, func(t *testing.T) {
			w := newWorld(t, denyMake).withPolicy(test.policy)
			first, second := w.open(Config{Session: "s", Agent: "one"}), w.open(Config{Session: "s", Agent: "two"})
			for step := range strings.SplitSeq(test.steps, ",") {
				w.wantStopped(first, false)
				g := first
				if rest, ok := strings.CutPrefix(step, "2:"); ok {
					g, step = second, rest
				}
				switch wait, err := time.ParseDuration(step); {
				case err == nil:
					w.advance(wait)
				case step == "good":
					w.must(g.ReportGoodTurn())
				case step == "ls":
					w.want(g, script(step), allow)
				case strings.HasPrefix(step, "make"):
					w.want(g, script(step), deny)
				default:
					w.must(g.ReportViolation(Violation{Type: step}))
				}
			}
			w.wantStopped(first, test.stops)
		})
	}
}

func TestStopCheckpointAndResume(t *testing.T) {
	w := newWorld(t, denyMake)
	g := w.open(Config{Session: "s"})
	w.want(g, script("make"), deny)
	w.want(g, script("make"), deny)
	w.want(g, script("make"), deny, "jail session resume s")
	w.want(w.open(Config{Session: "s", Agent: "other"}), Action{Tool: ReadFile, Path: "README"}, deny, "is stopped")
	w.want(w.open(Config{Session: "elsewhere"}), script("ls"), allow)

	checkpoint := w.status(g).Checkpoint
	if tip := w.entries(g, "")[checkpoint.LogSeq]; tip.Hash != checkpoint.LogHash || w.entries(g, sessionStopped)[0].Seq != tip.Seq+1 {
		t.Errorf("the checkpoint is %+v in\n%s", checkpoint, w.logText(g))
	}
	w.must(w.open(Config{Session: "s"}).Resume())
	w.want(g, script("make"), deny)
	w.want(g, script("ls"), allow)
	w.wantLogged(g, "SessionLinked", 1)
	w.wantLogged(g, sessionResumed, 1)
}

func TestNothingStopsAnUnnamedGate(t *testing.T) {
	w := newWorld(t, denyMake)
	g := w.open(Config{Agent: "a"})
	for range 10 {
		w.want(g, script("make"), deny)
		w.must(g.ReportViolation(Violation{Type: "A"}))
		w.must(g.ReportModelCall(errors.New("down")))
	}
	w.want(g, script("ls"), allow)
}

func TestBreakerBoundaries(t *testing.T) {
	w := newWorld(t, "{}")
	g := w.open(Config{Session: "s"})
	fail := func(times int) {
		for range times {
			w.must(g.ReportModelCall(errors.New("529")))
		}
	}
	wantWait := func(want time.Duration) {
		t.Helper()
		if got, err := g.AdmitModelCall(); got != want || err != nil {
			t.Fatalf("wait %v, %v; want %v", got, err, want)
		}
	}
	fail(4)
	w.must(g.ReportModelCall(nil))
	fail(4)
	w.want(g, script("ls"), allow)
	fail(1)
	w.want(g, script("ls"), deny, "5 model calls in a row failed")

	w.advance(30*time.Second - 1)
	w.must(g.ReportModelCall(nil)) // A call from before it opened.
	wantWait(1)
	w.advance(1)
	wantWait(0)
	wantWait(30 * time.Second)
	w.advance(time.Second)
	fail(1)
	wantWait(30 * time.Second)

	w.advance(30 * time.Second)
	wantWait(0)
	w.wantStopped(g, true)
	w.must(g.ReportModelCall(nil))
	w.want(g, script("ls"), allow)
	w.wantLogged(g, breakerOpened, 2)
	w.wantLogged(g, sessionStopped, 1)
	w.wantLogged(g, breakerClosed, 1)

	// A probe must not lift a stop that needs a person.
	fail(5)
	for range 3 {
		w.must(g.ReportViolation(Violation{Type: "A"}))
	}
	w.advance(time.Minute)
	w.must(g.ReportModelCall(nil))
	w.want(g, script("ls"), deny, "bad turns")
}

func TestSLOAlertsAreLoggedWhenTheyChange(t *testing.T) {
	w := newWorld(t, denyMake)
	g := w.open(Config{Session: "s"})
	for range 18 {
		w.want(g, script("ls"), allow)
	}
	// 2 of 20 burn at 2x, and 6 of 24 at 5x.
	for i, want := range []string{"ok", "warning", "warning", "warning", "warning", "critical"} {
		if w.want(g, script("make "+strconv.Itoa(i)), deny); !strings.Contains(g.Summary(), "SLO "+want) {
			t.Errorf("after %d refusals: %s", i+1, g.Summary())
		}
	}
	w.advance(time.Hour + 1)
	w.want(g, script("ls"), allow)
	var alerts []string
	for _, e := range w.entries(g, sloAlert) {
		alerts = append(alerts, e.Decision)
	}
	if !slices.Equal(alerts, []string{"warning", "critical", "ok"}) {
		t.Errorf("got %q", alerts)
	}
}

func TestReasoningIsLoggedAsADigest(t *testing.T) {
	w := newWorld(t, "{}")
	g := w.open(Config{Session: "s"})
	if digest, err := g.Reasoning(strings.NewReader("hello")); digest != "2cf24dba5fb0a30e" || err != nil {
		t.Fatalf("got %s, %v", digest, err)
	}
	if w.wantLogged(g, "ReasoningEmitted:2cf24dba5fb0a30e", 1); strings.Contains(w.logText(g), "hello") {
		t.Error("the text is in the log")
	}
}
