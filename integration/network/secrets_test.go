//go:build unix

package network

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/profiles"
)

func (s *site) authenticate(flags ...string) *harness.Cmd {
	return s.Script(`curl -sS --user "x:$TOKEN" `+s.https("auth.test"), flags...)
}

func TestASecretNeverEntersTheSandbox(t *testing.T) {
	t.Parallel()
	harness.EachTierAndUser(t, func(t *testing.T, f *harness.Fixture) {
		s := newSite(t, f, func(w http.ResponseWriter, r *http.Request) {
			greet(w, r)
			_ = json.NewEncoder(w).Encode(r.Header)
		})
		s.settings.Secrets = append(s.settings.Secrets, profiles.Secret{Name: "OTHER", From: "file:~/notes/value", Hosts: []string{"auth.test"}})
		s.save()
		f.Write(f.InHome("notes/value"), "\ufeff"+token+"\r\n")
		f.Write("wanted", token+"\nPRIVATE KEY")
		f.ControlScript(searchEverywhere).Run().WantStdout(token)
		f.Control("curl", "--header", "X-Key: "+token, s.http("127.0.0.1")).Run().WantStdout(token)

		report := f.InOutside("report.json")
		f.Script(`curl -sSv -H "Authorization: Bearer $OTHER" -H "X-Key: $TOKEN" `+s.https("auth.test")+"; "+searchEverywhere, "--report", report, "--keep-env", "SOURCE").
			Run().WantStdout("auth.test true", `"X-Key":["`+strings.Repeat("*", len(token))+`"]`).WantNoOutput(token).WantNoOutput("PRIVATE KEY")
		f.Control("grep", "-r", token, report, f.DataDir()).Run().WantExit(1)
		if left, _ := filepath.Glob(f.InHome(".cache/jail/*/trust-*")); left != nil {
			t.Errorf("the run left %q", left)
		}
	})
}

func TestAMissingSecretIsExplained(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	s := newSite(t, f, greet)
	f.Unsetenv("SOURCE")
	f.Confine("--", "true").Run().WantExit(0).WantQuiet()
	s.authenticate().Run().WantStderr("secret TOKEN", "env:SOURCE", "not set")
	f.Jail("secret", "list", "--check").Run().WantExit(1).WantStdout("TOKEN", "not set")
}

func TestRequestRulesAndHostMismatch(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSite(t, f, greet)
		s.settings.Sandbox.Network.RequestRules = []profiles.RequestRule{{Host: "auth.test", Methods: []string{"GET"}, Paths: []string{"/repos/**"}}}
		s.save()
		f.Control("curl", "-X", "DELETE", "-H", "Host: other.test", s.http("127.0.0.1")).Run().WantStdout("other.test")
		f.Confine(curl(s.https("auth.test") + "/repos/a")...).Run().WantExit(0)
		f.Confine(curl("-i", "-X", "DELETE", s.https("auth.test")+"/repos/a")...).Run().WantFailure().WantStdout("request-rule")
		f.Confine(curl("-i", "--path-as-is", s.https("auth.test")+"/repos/../admin")...).Run().WantFailure().WantStdout("request-rule")
		f.Confine(curl("-i", "-H", "Host: other.test", s.http("ok.test"))...).Run().WantFailure().WantStdout("host-mismatch")
		f.Confine(curl("--connect-to", "::ok.test:", s.https("other.test"))...).Run().WantFailure().WantStderr("other.test")
		wantLogged(t, f, `"blocked":"host-mismatch"`, `"via":"connect"`)
	})
}

func TestSecretReferencesAreSetListedAndRemoved(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	s := newSite(t, f, greet)
	s.settings.Secrets = nil
	s.save()
	settings := f.Settings("// mine\r\n" + f.Read(f.InHome(".config/jail/settings.json")))
	secret := func(args ...string) harness.Result { return f.Jail(append([]string{"secret"}, args...)...).Run() }
	secret("list", "--json").WantExactStdout("[]\n")

	before := f.Read(settings)
	for want, args := range map[string][]string{
		"NAME alone":      {"TOKEN", token},
		"standard input":  {"TOKEN=" + token},
		"not the secret":  {"TOKEN", "--from", token, "--host", "auth.test"},
		"with --host":     {"TOKEN", "--from", "env:SOURCE"},
		"no scheme":       {"TOKEN", "--from", "env:SOURCE", "--host", "https://auth.test"},
		"variable's name": {"MY TOKEN", "--from", "env:SOURCE", "--host", "auth.test"},
	} {
		secret(append([]string{"set"}, args...)...).WantExit(125).WantStderr(want).WantNoOutput(token)
	}
	if f.Read(settings) != before {
		t.Error("a refused change altered the settings")
	}

	secret("set", "TOKEN", "--from", "env:SOURCE", "--host", "auth.test", "--host", "new.test").WantExit(0).WantStderr("--allow-domain new.test")
	s.authenticate().Run().WantExactStdout("auth.test true\n")
	f.Write("value", token)
	secret("set", "TOKEN", "--from", "file:value").WantExit(0)
	s.authenticate().Run().WantExactStdout("auth.test true\n")
	secret("list", "--check", "--json").WantExit(0).WantExactStdout(fmt.Sprintf(
		`[{"name":"TOKEN","from":"file:%s","hosts":["auth.test","new.test"],"source":%q,"status":"ok"}]`+"\n", f.Path("value"), settings))

	f.Confine("--", harness.Binary(t), "secret", "set", "TOKEN", "--from", "env:SOURCE", "--host", "ok.test").Run()
	secret("list").WantNoOutput("ok.test")

	other := f.Write("other.json", "{}")
	secret("set", "SECOND", "--from", "env:SOURCE", "--host", "auth.test", "--settings", other).WantExit(0)
	secret("list", "--settings", other).WantStdout("SECOND", other)
	secret("list").WantNoOutput("SECOND")
	secret("remove", "TOKEN", "--settings", other).WantExit(125).WantStderr("remove it there")

	secret("remove", "TOKEN").WantExit(0)
	s.authenticate().Run().WantExactStdout("auth.test false\n")
	secret("remove", "TOKEN").WantExit(125).WantStderr("no secret named")
	if !strings.HasPrefix(f.Read(settings), "// mine\r\n") || f.Read("value") != token {
		t.Errorf("something was lost; the settings are %s", f.Read(settings))
	}
}
