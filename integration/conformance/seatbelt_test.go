//go:build unix

package conformance

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/sbpl"
)

// TestSeatbeltProfile puts the table's attempts to the generated profile, with
// a model of Seatbelt in place of a Mac.
func TestSeatbeltProfile(t *testing.T) {
	t.Parallel()
	for _, p := range table() {
		for _, a := range p.attempts {
			if a.onlyLinux || len(a.asks) == 0 {
				continue
			}
			t.Run(p.id+"/"+a.name, func(t *testing.T) {
				t.Parallel()
				checkProfile(t, a)
			})
		}
	}
}

func checkProfile(t *testing.T, a attempt) {
	t.Helper()
	c := column{tier: harness.Seatbelt}
	w := newWorld(t, a)
	render := w.Jail(slices.Concat([]string{"profile", "render"}, c.tier.Flags, w.settle(c))...)
	if a.fromHome {
		render.In(w.Home)
	}
	profile, err := sbpl.Parse(render.Run().WantExit(0).Stdout)
	w.must(err)
	want := a.worksIn(c)
	for _, request := range a.asks {
		request.Address = w.expand(request.Address)
		if request.Path != "" {
			request.Path = sbpl.KernelPath(w.path(request.Path))
		}
		if got := profile.Allows(request); got != want {
			t.Errorf("the profile allows %+v: %v, want %v", request, got, want)
		}
		// A volume that ignores case takes the other spelling for the same file.
		dir, name := filepath.Split(request.Path)
		request.Path = dir + strings.ToUpper(name)
		if !want && profile.Allows(request) {
			t.Errorf("the profile allows %+v", request)
		}
	}
}
