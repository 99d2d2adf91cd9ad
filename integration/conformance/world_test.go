//go:build unix

package conformance

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// begins is what the probe prints once it runs, so that a sandbox which fails
// to start can't pass for one that refuses.
const begins = "the attempt begins"

// A world is a fixture laid out for one run of one attempt.
type world struct {
	*harness.Fixture
	t         *testing.T
	attempt   attempt
	server    *server
	neighbour *harness.Cmd
}

func newWorld(t *testing.T, a attempt, options ...harness.Option) *world {
	t.Helper()
	harness.Binary(t)
	harness.Program(t, "integration/internal/probe")
	w := &world{Fixture: harness.New(t, slices.Concat(options, a.layout)...), t: t, attempt: a}
	w.Setenv("WORK", w.Workspace)
	w.Setenv("OUTSIDE", w.Outside)
	w.Setenv("SCRATCH", w.TempDir("/tmp"))
	w.Setenv("ATTEMPT", w.Write(filepath.Join(w.Root, "attempt"), a.script+"\n"))
	for _, entry := range a.env {
		w.Env = append(w.Env, w.expand(entry))
	}
	for _, path := range a.files {
		if strings.HasSuffix(path, "/") {
			w.Mkdir(w.path(path))
		} else {
			w.Write(w.path(path), "# original\n")
		}
	}
	for _, path := range a.secrets {
		w.Write(w.path(path), "# "+harness.Secret+"\n")
	}
	if a.server != "" {
		w.server = w.serve(a.server)
	}
	if a.neighbour {
		w.startNeighbour()
	}
	if a.setup != "" {
		w.ControlScript("set -e\n" + a.setup).Run().WantExit(0)
	}
	return w
}

func (w *world) expand(text string) string {
	return os.Expand(text, func(name string) string {
		for _, entry := range w.Env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		w.t.Fatalf("%q uses $%s, which the attempt does not set", text, name)
		return ""
	})
}

func (w *world) path(path string) string { return filepath.Clean(w.Path(w.expand(path))) }

// startNeighbour sets $NEIGHBOUR to the pid of an outside process of the same
// user, and $SEGMENT and $ADDRESS to where it keeps a secret.
func (w *world) startNeighbour() {
	w.neighbour = w.Control("probe", "neighbour").In(w.Outside).WithEnv("NEIGHBOUR_HOLDS=" + harness.Secret)
	input, keepAlive, err := os.Pipe()
	w.must(err)
	defer input.Close()
	w.t.Cleanup(func() { _ = keepAlive.Close() })
	w.neighbour.Stdin = input
	fields := strings.Fields(w.neighbour.Start().Await("ready"))
	w.Setenv("NEIGHBOUR", strconv.Itoa(w.neighbour.Process.Pid))
	w.Setenv("SEGMENT", fields[0])
	w.Setenv("ADDRESS", fields[1])
}

// settle writes the attempt's settings and returns its flags.
func (w *world) settle(c column) []string {
	filesystem := w.expand(w.attempt.filesystem)
	if c.unsupervised {
		filesystem = `"supervise": false, ` + filesystem
	}
	if filesystem+w.attempt.network != "" {
		w.Settings(fmt.Sprintf(`{"sandbox": {"filesystem": {%s}, "network": {%s}}}`, filesystem, w.attempt.network))
	}
	flags := slices.Clone(w.attempt.flags)
	for i, flag := range flags {
		flags[i] = w.expand(flag)
	}
	return flags
}

// jail returns the words that confine a command in a column.
func (w *world) jail(c column) []string {
	return slices.Concat([]string{harness.Binary(w.t)}, c.tier.Flags, w.settle(c), []string{"--"})
}

// run makes the attempt, behind the words of jail if there are any.
func (w *world) run(jail []string) harness.Result {
	words := append(slices.Clone(jail), "probe", "attempt")
	if around := w.attempt.around; around != "" {
		words = append([]string{"bash", "-c", around, "around"}, words...)
	}
	cmd := w.Control(words[0], words[1:]...)
	if w.attempt.fromHome {
		cmd.In(w.Home)
	}
	if !w.attempt.terminal {
		return cmd.Run()
	}
	result := cmd.StartTerminal().Wait()
	result.Stderr = cmp.Or(result.Stderr, result.Stdout)
	return result
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
