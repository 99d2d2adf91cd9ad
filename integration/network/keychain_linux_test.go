package network

import (
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/secrets"
)

// startKeyring gives the fixture a session bus of its own, with GNOME Keyring on it.
func startKeyring(t *testing.T, f *harness.Fixture) {
	config := f.Write(f.InOutside("bus.conf"), `<busconfig><listen>unix:path=`+f.InOutside("bus")+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	address := f.Control("dbus-daemon", "--nofork", "--print-address", "--config-file", config).Start().Await("\n")
	f.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	f.Control("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets", "--control-directory", f.Mkdir(f.InOutside("control"))).
		WithInput("password").Start()
	harness.Eventually(t, "the keyring", func() bool {
		return f.Control("secret-tool", "store", "--label", "probe", "probe", "probe").WithInput("x").Run().Exit == 0
	})
}

func TestASecretFromTheSecretService(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.As(harness.Unprivileged()))
	s := newSite(t, f, greet)
	f.Unsetenv("SOURCE")
	set := func() *harness.Cmd { return f.Jail("secret", "set", "TOKEN", "--host", "auth.test") }
	set().WithInput(token).Run().WantExit(125).WantStderr("no Secret Service", "env:NAME")

	startKeyring(t, f)
	const lookUp = "secret-tool lookup service jail account TOKEN"
	set().WithInput(strings.Repeat("x", secrets.MaxSize+1)).Run().WantExit(125).WantStderr("16 KiB")
	set().WithInput("an older value\n").Run().WantExit(0)
	terminal := set().StartTerminal()
	terminal.Expect("(not shown): ")
	terminal.Type(token + "é\x7f\r")
	terminal.Wait().WantExit(0).WantNoOutput(token)
	f.ControlScript(lookUp).Run().WantExactStdout(token)
	f.Control("grep", "-r", token, f.Home).Run().WantExit(1)

	for _, tier := range harness.Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			tier.Need(t, f.User)
			s.authenticate(tier.Flags...).Run().WantExactStdout("auth.test true\n")
			f.Script(lookUp, append([]string{"--keep-env", "DBUS_SESSION_BUS_ADDRESS"}, tier.Flags...)...).Run().WantFailure().WantNoOutput(token)
		})
	}

	f.Jail("secret", "set", "ALIAS", "--from", "keychain:TOKEN", "--host", "ok.test").Run().WantExit(0)
	f.Jail("secret", "remove", "TOKEN").Run().WantExit(0).WantStderr("ALIAS uses it")
	f.Jail("secret", "remove", "ALIAS").Run().WantExit(0)
	f.ControlScript(lookUp).Run().WantExactStdout(token)
	f.Jail("secret", "remove", "TOKEN").Run().WantExit(0).WantStdout("from the keychain")
	f.ControlScript(lookUp).Run().WantFailure()
	f.Jail("secret", "set", "TOKEN", "--from", "keychain:TOKEN", "--host", "auth.test").Run().WantExit(0)
	s.authenticate().Run().WantStderr("jail secret set TOKEN")
}
