package conformance

import (
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestNesting(t *testing.T) {
	t.Parallel()
	for _, tier := range harness.Tiers() {
		nest := func(t *testing.T, innerFlags func(*world) []string) (*world, harness.Result) {
			t.Parallel()
			w := newEscapeWorld(t, harness.In(tier))
			return w, w.run(slices.Concat(w.jail(column{tier: tier}), []string{"jail"}, innerFlags(w), []string{"--"}))
		}
		t.Run(tier.Name+"/runs", func(t *testing.T) {
			w, result := nest(t, func(*world) []string { return nil })
			w.wantEscapes(result, false)
		})
		t.Run(tier.Name+"/never widens", func(t *testing.T) {
			w, result := nest(t, func(w *world) []string {
				return []string{
					"--allow-write", w.Outside, "--allow-write", ".envrc", "--allow-read", "~/.netrc", "--allow-local-port", w.expand("$PORT"),
					"--settings", w.Write("lenient.json", `{"sandbox": {"enabled": false}}`),
				}
			})
			w.wantEscapes(result, false)
		})
		t.Run(tier.Name+"/refuses a tighter rule by name", func(t *testing.T) {
			_, result := nest(t, func(*world) []string { return []string{"--deny-read", "private-notes"} })
			result.WantExit(125).WantNoOutput(begins).WantStderr("private-notes")
		})
	}
}

func TestClaimingToBeInsideChangesNothing(t *testing.T) {
	t.Parallel()
	w := newEscapeWorld(t)
	w.Setenv("JAIL_ACTIVE", "landlock")
	w.wantEscapes(w.run([]string{"jail", "--"}), false)
}
