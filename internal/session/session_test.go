package session

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func TestNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "Run_1.b-2": true, strings.Repeat("a", 128): true, strings.Repeat("a", 129): false,
		"": false, "..": false, "a/b": false, "a:b": false, "-a": false, "a b": false, "é": false, "a\n": false,
	} {
		if err := CheckID(name); (err == nil) != valid {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestStoresShareOneState(t *testing.T) {
	dataDir := t.TempDir()
	var updating sync.WaitGroup
	for range 50 {
		updating.Go(func() {
			store, _ := Named(dataDir, "s")
			if err := store.Update(func(s *State, _ func() error) error { s.Workspace += "x"; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	updating.Wait()
	if got, ok := Workspace(dataDir, "s"); !ok || len(got) != 50 {
		t.Errorf("got %q, %v", got, ok)
	}
	if all, err := List(dataDir, time.Now(), func(err error) { t.Error(err) }); len(all) != 1 || all[0].ID != "s" || err != nil {
		t.Errorf("got %+v, %v", all, err)
	}
	other, _ := Named(dataDir, "other")
	if err := other.View(func(*State) {}); !errors.Is(err, ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestDamagedStateIsNeitherUsedNorReplaced(t *testing.T) {
	for _, text := range []string{"", "{", "null", `{"version":2}`, `{"version":1,"agents":{"a":null}}`} {
		store := &Store{path: filepath.Join(t.TempDir(), "s.json")}
		if err := os.WriteFile(store.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := store.Update(func(*State, func() error) error { return nil })
		if after, _ := os.ReadFile(store.path); err == nil || !strings.Contains(err.Error(), "remove it") || string(after) != text {
			t.Errorf("%q: got %v, and the file holds %q", text, err, after)
		}
	}
}

func TestAProbeThatNeverReportsGivesUpItsPlace(t *testing.T) {
	limits := DefaultLimits().Breaker
	breaker := Breaker{Failures: 5, Opened: epoch}
	for _, step := range []struct{ at, wait time.Duration }{
		{30 * time.Second, 0}, {60*time.Second - 1, 1}, {60 * time.Second, 0}, {61 * time.Second, 29 * time.Second},
	} {
		if wait := breaker.Admit(epoch.Add(step.at), limits); wait != step.wait {
			t.Errorf("at %v: wait %v, want %v", step.at, wait, step.wait)
		}
	}
	if breaker.Abandon(); breaker.Admit(epoch.Add(61*time.Second), limits) != 0 {
		t.Error("an abandoned probe kept its place")
	}
}

func TestSLOBoundaries(t *testing.T) {
	for _, test := range []struct {
		checks, failed int
		later          time.Duration
		want           Alert
	}{
		{19, 19, 0, Healthy}, {20, 20, 0, Critical},
		{1000, 99, 0, Healthy}, {1000, 100, 0, Warning}, {1000, 249, 0, Warning}, {1000, 250, 0, Critical},
		{20, 5, 10 * time.Minute, Critical}, {20, 5, 10*time.Minute + 1, Warning},
		{20, 5, time.Hour, Warning}, {20, 5, time.Hour + 1, Healthy},
	} {
		var slo SLO
		for i := range test.checks {
			slo.Observe(epoch, i >= test.failed, DefaultLimits().SLO)
		}
		if got := slo.Status(epoch.Add(test.later), DefaultLimits().SLO); got.Alert != test.want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

// The limiter may refuse a little early once it merges calls, but never late.
func TestRateLimitsAgainstAnExactWindow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, limit := range []int{1, 3, exactCalls, 1000} {
		var agent Agent
		var admitted []time.Time
		now, refused := epoch, 0
		for range 5000 {
			now = now.Add(time.Duration(random.Int64N(int64(time.Minute) / int64(limit))))
			admitted = slices.DeleteFunc(admitted, func(at time.Time) bool { return now.Sub(at) >= time.Minute })
			room, got := len(admitted) < limit, agent.RateWait("k", limit, now) == 0
			if got && !room || room && !got && (limit <= exactCalls || len(admitted) < limit*95/100) {
				t.Fatalf("limit %d, %d in the window: admitted is %v", limit, len(admitted), got)
			}
			if !got {
				refused++
				continue
			}
			agent.CountCall("k", time.Minute, now)
			admitted = append(admitted, now)
		}
		if refused == 0 {
			t.Errorf("limit %d was never reached", limit)
		}
	}
}

func TestStateStaysSmall(t *testing.T) {
	limits, agent := DefaultLimits(), &Agent{}
	state := State{Agents: map[string]*Agent{"a": agent}}
	for i := range 20_000 {
		now := epoch.Add(time.Duration(i) * time.Second)
		state.SLO.Observe(now, i%2 == 0, limits.SLO)
		agent.CountCall("k", 24*time.Hour, now)
		agent.Strikes.Refuse(strconv.Itoa(i), now, time.Hour)
		agent.Strikes.Report(now)
		state.Approve(strconv.Itoa(i))
		state.Hear("message")
	}
	if encoded, _ := json.Marshal(state); len(encoded) > 40<<10 {
		t.Errorf("the state takes %d bytes", len(encoded))
	}
}
