//go:build linux && stress

package stress

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// TestGoStandardLibrary runs Go's own tests outside and inside each back end.
// A test that passes only outside must have its explanation.
func TestGoStandardLibrary(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("this machine lacks root, to make a network namespace")
	}
	for _, pkg := range []string{"os", "os/exec", "net", "syscall"} {
		t.Run(strings.ReplaceAll(pkg, "/", "-"), func(t *testing.T) {
			suite := filepath.Join(filepath.Dir(harness.Binary(t)), filepath.Base(pkg)+".test")
			goTool(t, "test", "-c", "-o", suite, pkg)
			sources := filepath.Join(goTool(t, "env", "GOROOT"), "src", pkg)
			outside, _ := runSuite(t, harness.Tier{}, suite, sources)
			maps.DeleteFunc(outside, func(_, outcome string) bool { return outcome != "PASS" })
			if len(outside) == 0 {
				t.Fatal("no test passed outside")
			}
			for _, tier := range harness.Tiers() {
				t.Run(tier.Name, func(t *testing.T) {
					inside, output := runSuite(t, tier, suite, sources)
					compareOutcomes(t, tier, pkg, outside, inside, output)
				})
			}
		})
	}
}

func compareOutcomes(t *testing.T, tier harness.Tier, pkg string, outside, inside map[string]string, output string) {
	t.Helper()
	alike := 0
	for _, name := range slices.Sorted(maps.Keys(outside)) {
		switch why := explain(tier, pkg+"."+name); {
		case inside[name] == "PASS":
			alike++
		case why != "" && inside[name] != "":
			t.Logf("%s %s: %s", inside[name], name, why)
		default:
			_, log, _ := strings.Cut(output, "=== RUN   "+name+"\n")
			log, _, _ = strings.Cut(log, ": "+name+" (")
			t.Errorf("%s passes outside, and inside ends as %q:\n%s", name, inside[name], log[max(0, len(log)-500):])
		}
	}
	t.Logf("%d of the %d tests that pass outside pass inside", alike, len(outside))
}

// runSuite returns each top-level test's outcome. A panic ends a suite, so it
// is started again without the tests that have had their turn.
func runSuite(t *testing.T, tier harness.Tier, suite, sources string) (outcomes map[string]string, output string) {
	t.Helper()
	outcomes = map[string]string{}
	for {
		done := slices.Collect(maps.Keys(outcomes))
		result := runIsolated(t, tier, sources, suite, "-test.short", "-test.v", "-test.timeout=15m", "-test.skip=^("+strings.Join(done, "|")+")$")
		output += result.Stdout
		for _, match := range regexp.MustCompile(`(?m)^--- (PASS|FAIL|SKIP): (\S+)`).FindAllStringSubmatch(result.Stdout, -1) {
			outcomes[match[2]] = match[1]
		}
		if regexp.MustCompile(`(?m)^(PASS|FAIL)$`).MatchString(result.Stdout) {
			return outcomes, output
		}
		if len(outcomes) == len(done) {
			t.Fatalf("the suite did not finish:\n%.3000s", result.Stderr)
		}
	}
}

// runIsolated runs a command as nobody, in a network namespace that has only loopback.
func runIsolated(t *testing.T, tier harness.Tier, dir string, words ...string) harness.Result {
	t.Helper()
	f := harness.New(t, harness.In(tier), harness.As(harness.Unprivileged()))
	f.Setenv("TMPDIR", f.TempDir("/tmp"))
	// This skips the few tests that would compile the standard library anew.
	f.Setenv("GO_GCFLAGS", "-l")
	if tier.Name != "" {
		words = f.Confine(slices.Concat([]string{"--workspace", f.Workspace, "-q", "--"}, words)...).Args
	}
	isolate := fmt.Sprintf(`ip link set lo up && exec setpriv --reuid=%d --regid=%d --clear-groups "$@"`, f.User.UID, f.User.GID)
	cmd := f.Control("unshare", slices.Concat([]string{"--net", "sh", "-c", isolate, "isolated"}, words)...).In(dir)
	cmd.SysProcAttr.Credential, cmd.Patience = nil, 20*time.Minute
	return cmd.Run()
}

func explain(tier harness.Tier, test string) string {
	for _, known := range differences() {
		if slices.Contains(strings.Fields(known.tests), test) && (known.only == "" || known.only == tier.Name) {
			return known.why
		}
	}
	return ""
}
