package network

import (
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// onOwnInternet runs a command in a network namespace with no way out, where
// the system's resolver and dialer meet testdata/internet.py.
func onOwnInternet(t *testing.T, f *harness.Fixture, command ...string) harness.Result {
	t.Helper()
	if !harness.HasNamespaces(f.User) {
		t.Skip("this machine lacks user namespaces that can mount")
	}
	f.Tool("ip")
	f.Write("resolv.conf", "nameserver 93.184.216.53\nsearch corp.test\n")
	const setUp = `ip link set lo up && ip address add 93.184.217.1/32 dev lo &&
		for range in 93.184.216.0/24 10.0.0.0/24 169.254.0.0/16; do ip route add local $range dev lo; done &&
		mount --bind resolv.conf /etc/resolv.conf && exec "$@"`
	return f.Control("unshare", slices.Concat(
		[]string{"--map-root-user", "--net", "--mount", "sh", "-c", setUp, "sh", f.Tool("python3"), copyIn(t, f, "internet.py")}, command)...).Run().WantExit(0)
}

func TestOnlyAllowedNamesAreLookedUpAndOnlyPublicAnswersDialled(t *testing.T) {
	t.Parallel()
	const script = `for host in www.wild.test inner.wild.test metadata.wild.test own.wild.test inner.exact.test leak.other.test 93.184.216.34; do
			for bypass in "" "*"; do curl --silent --fail --noproxy "$bypass" $host || echo failed; done | uniq
		done
		getent hosts data.exact.test >/dev/null || echo unknown`
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		onOwnInternet(t, f, "bash", "-c", script).WantNoOutput("failed").WantNoOutput("unknown").WantStdout("data.exact.test")
		onOwnInternet(t, f, f.Script(script, "--allow-domain", "*.wild.test", "--allow-domain", "inner.exact.test").Args...).WantExactStdout(
			"www.wild.test\nfailed\nfailed\nfailed\ninner.exact.test\nfailed\nfailed\nunknown\n" +
				"asked: inner.exact.test inner.wild.test metadata.wild.test own.wild.test www.wild.test\n").
			WantStderr("--allow-domain inner.wild.test:80")
	})
}
