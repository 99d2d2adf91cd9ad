//go:build unix

package running

import (
	"fmt"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestTimeoutEndsTheWholeTree(t *testing.T) {
	eachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("perl")
		s := newSleeper()
		f.Script(escapers(s)+s.String(), "--timeout", "300ms", "--report", "r.json").Run().WantExit(124).WantStderr("timed out", "--timeout")
		s.wantGone(t)
		if report := readReport(t, f, "r.json"); report.ExitCode != 124 {
			t.Errorf("got %+v", report)
		}
		cleanup := `bash -c 'trap "echo cleaned up; exit" TERM; sleep 600 & wait'`
		f.Script("trap : TERM; "+cleanup+"; true", "--timeout", "2s").Run().WantExit(124).WantStdout("cleaned up")
		f.Script("exit 3", "--timeout", "1h").Run().WantExit(3).WantQuiet()
	})
}

// Root may have cgroups where another user gets the watchdog.
func TestMemoryLimitCountsTheWholeTree(t *testing.T) {
	// Each of the four takes 30 MB, says so, and keeps it.
	const script = `hog() { perl -e '$|=1; vec($x, 30e6, 8) = 1; print "full\n"; sleep 600'; }
		for n in 1 2 3 4; do hog & done`
	t.Parallel()
	harness.EachTierAndUser(t, func(_ *testing.T, f *harness.Fixture) {
		f.Tool("perl")
		f.Script("head -n 4 <("+script+")", "--max-memory", "1GiB").Run().WantExit(0).WantNoOutput("memory limit")
		f.Script(script+"; wait -n", "--max-memory", "80MiB").Run().WantFailure().WantStderr("memory limit of 80 MiB", "--max-memory")
	})
}

func TestProcessLimitCountsTheWholeTree(t *testing.T) {
	t.Parallel()
	harness.EachTierAndUser(t, func(t *testing.T, f *harness.Fixture) {
		s := newSleeper()
		start := fmt.Sprintf(`for (1..20) { defined($p = fork) or exit 1; $p or exec qw(%s) }`, s)
		f.Tool("perl")
		f.Confine("--max-procs", "21", "--", "perl", "-e", start).Run().WantExit(0).WantNoOutput("--max-procs")
		f.Confine("--max-procs", "10", "--", "perl", "-e", start+" sleep 600").Run().WantFailure().WantStderr("limit of 10 processes", "--max-procs")
		s.wantGone(t)
	})
}
