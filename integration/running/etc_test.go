//go:build unix

package running

import (
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// Root's rules for /etc are made before the settings are known.
func TestRulesForEtcFollowTheSettings(t *testing.T) {
	// Through a variable, so that the sandbox answers and not the guard.
	const script = `for name in passwd group; do head -c1 "$DIR/$name" >/dev/null 2>&1 && printf '%s ' $name; done; true`
	harness.EachTierAndUser(t, func(_ *testing.T, f *harness.Fixture) {
		f.Setenv("DIR", "/etc")
		f.Mkdir("etc")
		f.ControlScript(script).Run().WantExactStdout("passwd group ")
		f.Script(script).Run().WantExactStdout("passwd group ")
		f.Script(script, "--deny-read", "/etc/group").Run().WantExactStdout("passwd ")
		f.Script(script, "--deny-read", "/etc/gr*p").Run().WantExactStdout("passwd ")
		f.Script(script, "--deny-read", "/etc").Run().WantExactStdout("")
	})
}
