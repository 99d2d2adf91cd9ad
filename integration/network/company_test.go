//go:build unix

package network

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/nettest"
)

// searchEverywhere prints each line with the text in the file "wanted" that the
// command can find in environments, settings, state or caches.
const searchEverywhere = `{ env; cat /proc/[0-9]*/environ; find "$HOME" /tmp/jail* -type f -exec cat {} +; } 2>/dev/null | grep -a -f wanted`

func TestBehindACompanyProxy(t *testing.T) {
	t.Parallel()
	const password = "company-words-98ecf842"
	for _, source := range []string{"variable", "setting"} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
				s := newSite(t, f, greet)
				// Only the proxy knows the way to these ports.
				company := &nettest.CompanyProxy{Credentials: "me:" + password, Hosts: map[string]uint16{"ok.test:80": s.plain, "ok.test:443": s.secure}}
				address := fmt.Sprint("127.0.0.1:", nettest.TCP(t, company.Serve))
				if proxy := "http://me:" + password + "@" + address; source == "variable" {
					f.Setenv("HTTPS_PROXY", proxy)
				} else {
					s.settings.Sandbox.Network.UpstreamProxy = proxy
					s.save()
				}
				f.Setenv("NO_PROXY", "auth.test")
				f.Script("curl -sS http://ok.test https://ok.test " + s.http("auth.test") + " http://unlisted.test").Run().
					WantStdout("ok.test false\nok.test false\nauth.test false\nBlocked by jail network policy: unlisted.test:80")
				if served := company.Served.All(); !slices.Equal(served, []string{"GET ok.test:80", "CONNECT ok.test:443"}) {
					t.Errorf("the proxy served %q", served)
				}

				f.Write("wanted", password)
				f.ControlScript(searchEverywhere).Run().WantStdout(password)
				f.Script(searchEverywhere).Run().WantFailure().WantNoOutput(password)
				f.Jail("config", "show").Run().WantExit(0).WantNoOutput(password)
				f.Jail("log", "--json").Run().WantExit(0).WantNoOutput(password)
			})
		})
	}
}

func TestAWrongProxyPasswordIsExplained(t *testing.T) {
	t.Parallel()
	f := harness.New(t)
	newSite(t, f, greet)
	company := &nettest.CompanyProxy{Credentials: "me:right"}
	f.Setenv("HTTPS_PROXY", fmt.Sprint("http://me:mistyped@127.0.0.1:", nettest.TCP(t, company.Serve)))
	f.Confine(curl("https://ok.test")...).Run().WantFailure().WantStderr("upstream proxy", "wants other credentials").WantNoOutput("mistyped")
}
