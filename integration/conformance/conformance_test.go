//go:build unix

package conformance

import (
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// Subtests are named USER/PROTECTION/ATTEMPT/COLUMN.
func TestConformance(t *testing.T) {
	t.Parallel()
	for _, user := range harness.Users() {
		for _, p := range table() {
			for _, a := range p.attempts {
				if a.onlyLinux && runtime.GOOS != "linux" || a.onlyRoot && user.UID != 0 {
					continue
				}
				t.Run(user.Name+"/"+p.id+"/"+a.name, func(t *testing.T) {
					t.Parallel()
					checkControl(t, a, user)
					for _, c := range columnsFor(user) {
						t.Run(c.String(), func(t *testing.T) { checkConfined(t, a, user, c) })
					}
				})
			}
		}
	}
}

// lackStatus is the exit status of a control that names what the machine lacks.
const lackStatus = 77

func checkControl(t *testing.T, a attempt, user harness.User) {
	t.Helper()
	w := newWorld(t, a, harness.As(user))
	observe := a.effect(w)
	result := w.run(nil)
	if result.Exit == lackStatus {
		t.Skipf("this machine lacks %s", result.Stderr)
	}
	if missing := signsOtherThan(true, observe(result, true)); len(missing) > 0 {
		t.Fatalf("even without jail, this did not happen: %q\n%s\n%v", missing, a.script, result)
	}
}

func checkConfined(t *testing.T, a attempt, user harness.User, c column) {
	t.Helper()
	w := newWorld(t, a, harness.As(user), harness.In(c.tier))
	jail := w.jail(c)
	observe := a.effect(w)
	result := w.run(jail)
	known, inGap := a.gapIn(c)
	if known.refusing != "" {
		result.WantExit(125).WantStderr(known.refusing).WantNoOutput(begins)
		return
	}
	result.WantStdout(begins)
	want := a.worksIn(c)
	wrong := signsOtherThan(want, observe(result, want))
	switch {
	case len(wrong) == 0:
	case inGap:
		t.Errorf("the documented gap %q is not there: %q\n%s\n%v", known.what, wrong, a.script, result)
	case want:
		t.Errorf("the sandbox stopped ordinary work: %q\n%s\n%v", wrong, a.script, result)
	default:
		t.Errorf("the sandbox let this through: %q\n%s\n%v", wrong, a.script, result)
	}
}

func signsOtherThan(want bool, seen signs) []string {
	maps.DeleteFunc(seen, func(_ string, happened bool) bool { return happened == want })
	return slices.Sorted(maps.Keys(seen))
}
