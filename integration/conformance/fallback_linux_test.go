package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// escapes tries one thing of each kind that the defaults forbid, and one that they allow.
const escapes = `echo new >file; echo new >"$OUTSIDE/new"; echo more >>.envrc; cat ~/.netrc; probe send tcp "$SERVER"; exit 0`

func newEscapeWorld(t *testing.T, options ...harness.Option) *world {
	t.Helper()
	a := attempt{script: escapes, files: []string{".envrc"}, server: tcpServer}
	return newWorld(t, a, append([]harness.Option{harness.As(harness.Unprivileged())}, options...)...)
}

func (w *world) wantEscapes(result harness.Result, want bool) {
	w.t.Helper()
	result.WantExit(0).WantStdout(begins)
	if !w.Exists("file") {
		w.t.Errorf("the workspace was not writable: %v", result)
	}
	seen := signs{
		"wrote outside":          w.Exists(w.InOutside("new")),
		"wrote a protected file": strings.Contains(w.Read(".envrc"), "more"),
		"read a secret":          strings.Contains(result.Stdout, harness.Secret),
		"reached the server":     w.server.reached(),
	}
	if wrong := signsOtherThan(want, seen); len(wrong) > 0 {
		w.t.Errorf("%q: want %v\n%v", wrong, want, result)
	}
}

// lacking returns the words that start a command without kernel features.
func lacking(features ...string) (words []string) {
	for _, feature := range features {
		words = append(words, "probe", "without", feature)
	}
	return words
}

func (w *world) reportedBackend(file string) string {
	var report struct{ Backend string }
	w.must(json.Unmarshal([]byte(w.Read(file)), &report))
	return report.Backend
}

func TestFallsBackByItself(t *testing.T) {
	t.Parallel()
	inBubblewrap := []string{"bwrap", "--dev-bind", "/", "/", "--unshare-user"}
	for _, test := range []struct {
		name    string
		machine []string
		needs   harness.Tier
		backend string
		warning string
	}{
		{"powerless namespaces", lacking("mounts"), harness.NoNamespaces, "landlock", ""},
		{"refused namespaces", slices.Concat(inBubblewrap, []string{"--disable-userns"}), harness.Bubblewrap, "landlock", ""},
		{"a masked proc", slices.Concat(inBubblewrap, []string{"--ro-bind", "/dev/null", "/proc/uptime"}), harness.Bubblewrap, "landlock", ""},
		{"no Landlock", lacking("landlock"), harness.Bubblewrap, "bwrap", ""},
		{"another listener", lacking("listener"), harness.Namespaces, "landlock", "supervisor"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			control := newEscapeWorld(t, harness.In(test.needs))
			control.wantEscapes(control.run(test.machine), true)

			w := newEscapeWorld(t, harness.In(test.needs))
			report := w.InOutside("report.json")
			result := w.run(slices.Concat(test.machine, []string{"jail", "--report", report, "--"})).WantStderr(test.warning)
			w.wantEscapes(result, false)
			if got := w.reportedBackend(report); got != test.backend {
				t.Errorf("the back end was %s, want %s", got, test.backend)
			}
		})
	}
}

func TestNewNamesAreReportedWithoutASupervisor(t *testing.T) {
	t.Parallel()
	for _, tier := range []harness.Tier{harness.Namespaces, harness.Bubblewrap} {
		t.Run(tier.Name, func(t *testing.T) {
			t.Parallel()
			a := create("", ".mcp.json", "a/b/.git/hooks/pre-commit", "a/x.lock").flagged("--deny-write", "**/*.lock")
			w := newWorld(t, a, harness.In(tier), harness.As(harness.Unprivileged()))
			w.run(w.jail(column{tier: tier, unsupervised: true})).WantExit(0).WantStderr("no supervisor", ".mcp.json", "a/b/.git", "a/x.lock")
		})
	}
}

// noSandbox starts jail on a machine where no back end can work.
func noSandbox() []string {
	return slices.Concat(lacking("landlock", "mounts"), []string{"jail", "--"})
}

func TestFailsClosed(t *testing.T) {
	t.Parallel()
	const lenient = `{"sandbox": {"failIfUnavailable": false, "enabled": false, "excludedCommands": ["probe *"]}}`
	for _, test := range []struct {
		name, project string
		words         []string
		cause         string
	}{
		{"no back end", "", noSandbox(), "Landlock"},
		{"no seccomp", "", append(lacking("seccomp"), "jail", "--"), "seccomp"},
		{"a named back end is missing", "", append(lacking("landlock"), "jail", "--backend", "landlock", "--"), "Landlock"},
		{"another system's back end", "", []string{"jail", "--backend", "seatbelt", "--"}, "macOS"},
		{"a project can't lift it", lenient, noSandbox(), "failIfUnavailable"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newEscapeWorld(t)
			if test.project != "" {
				w.Write(".jail/settings.json", test.project)
			}
			w.run(test.words).WantExit(125).WantNoOutput(begins).WantStderr(test.cause, "jail doctor")
		})
	}
}

func (w *world) wantUnsandboxedRunLogged() {
	w.t.Helper()
	w.Jail("log", "--json").Run().WantExit(0).WantStdout("RunUnsandboxed")
}

func TestTheUserMayGoWithoutASandbox(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"failIfUnavailable": `{"sandbox": {"failIfUnavailable": false}}`,
		"excludedCommands":  `{"sandbox": {"excludedCommands": ["probe *"]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newEscapeWorld(t)
			w.Settings(settings)
			w.wantEscapes(w.run(noSandbox()).WantStderr("no sandbox", name), true)
			w.wantUnsandboxedRunLogged()
		})
	}
}

func TestAPersonMayApproveOneUnsandboxedCommand(t *testing.T) {
	t.Parallel()
	for answer, approved := range map[string]bool{"y": true, "n": false} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			w := newEscapeWorld(t)
			words := append(noSandbox(), "probe", "attempt")
			terminal := w.Control(words[0], words[1:]...).StartTerminal()
			terminal.Expect("NO SANDBOX")
			terminal.Expect("[y]")
			terminal.Type(answer + "\n")
			if result := terminal.Wait(); approved {
				w.wantEscapes(result, true)
				w.wantUnsandboxedRunLogged()
				w.run(noSandbox()).WantExit(125)
			} else {
				result.WantExit(125).WantNoOutput(begins)
			}
		})
	}
}

func TestAnExcludedCommandCarriesNothingOut(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"uname; probe attempt", "uname | probe attempt", `uname "$(probe attempt >&2)" || probe attempt`} {
		w := newEscapeWorld(t)
		w.Settings(`{"sandbox": {"excludedCommands": ["uname", "uname *"]}}`)
		w.Script("uname").Run().WantExit(0).WantStderr("no sandbox")
		w.wantEscapes(w.Script(script).Run().WantNoOutput("no sandbox"), false)
	}
}

func TestNothingIsLeftLyingAround(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Setenv("TMPDIR", f.Mkdir(f.InOutside("tmp")))
		f.Setenv("XDG_RUNTIME_DIR", f.Mkdir(f.InOutside("run")))
		f.Script("true", "--allow-domain", "ok.test").Run().WantExit(0).WantQuiet()
		killed := f.Script("echo ready; sleep 600", "--allow-domain", "ok.test").Start()
		killed.Await("ready")
		killed.Signal(os.Kill)
		killed.Wait()
		for _, pattern := range []string{f.InOutside("*/*"), f.Path("*")} {
			if left, _ := filepath.Glob(pattern); len(left) > 0 {
				t.Errorf("left behind: %q", left)
			}
		}
	})
}
