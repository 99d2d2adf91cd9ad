package network

import (
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/secrets"
)

func TestASecretFromTheSecretService(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.As(harness.Unprivileged()))
	s := newSite(t, f, greet)
	f.Unsetenv("SOURCE")
	set := func() *harness.Cmd { return f.Jail("secret", "set", "TOKEN", "--host", "auth.test") }
	set().WithInput(token).Run().WantExit(125).WantStderr("no Secret Service", "env:NAME")

	f.StartKeyring()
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
