//go:build unix

package running

import (
	"runtime"
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/doctor"
)

func TestDoctor(t *testing.T) {
	t.Parallel()
	harness.EachTierAndUser(t, func(t *testing.T, f *harness.Fixture) {
		f.Setenv("TMPDIR", f.TempDir("/tmp"))
		result := decode[doctor.Result](t, f.Jail(append([]string{"doctor", "--json"}, f.Tier.Flags...)...).Run().WantExit(0).WantQuiet().Stdout)
		if !result.OK || result.Backend != f.Tier.Backend || result.Namespaces != f.Tier.Namespaces {
			t.Errorf("got %+v", result)
		}
		for _, name := range []string{"workspace", "writes", "git-hooks", "secret-stores", "environment", "network", "unix-sockets", "signals", "limits"} {
			if !slices.ContainsFunc(result.Checks, func(c doctor.Check) bool { return c.Name == name && c.OK }) {
				t.Errorf("%s did not pass: %+v", name, result.Checks)
			}
		}
		f.ControlScript(`ls -A "$TMPDIR"`).Run().WantExactStdout("")
	})
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	f := newFixture(t)
	f.Jail("doctor").Run().WantExit(0).WantStdout("The sandbox works")
	foreign := map[string]string{"linux": "seatbelt", "darwin": "landlock"}[runtime.GOOS]
	f.Jail("doctor", "--backend", foreign).Run().WantExit(1).WantStdout("FAIL", "cannot apply")
	f.Settings(`{"sandbox": {"enabled": false}}`)
	f.Jail("doctor").Run().WantExit(1).WantStdout("sandbox.enabled is false")
	f.Settings(`{"sandbox": `)
	f.Jail("doctor").Run().WantExit(1).WantStdout("settings.json:1")
}
