package supervisor

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestProcessesOfOneRunTalkAsTheyDoOutside(t *testing.T) {
	const abiWithUDP = 10
	selftalk := harness.Program(t, "integration/internal/selftalk")
	tiers := harness.Tiers()
	for _, abi := range []int{1, 4, 8} {
		tiers = append(tiers, harness.Namespaces.AtABI(abi), harness.NoNamespaces.AtABI(abi))
	}
	for _, tier := range tiers {
		t.Run(tier.Name+"-abi"+strconv.Itoa(tier.MaxABI), func(t *testing.T) {
			t.Parallel()
			f := harness.New(t, harness.In(tier), harness.As(harness.Unprivileged()))
			want := f.Control(selftalk).Run().WantExit(0).WantStdout("tcp: <nil>", "udp: <nil>").Stdout
			if !tier.Namespaces && (tier.MaxABI > 0 || harness.LandlockABI() < abiWithUDP) {
				want = regexp.MustCompile("(?m)^udp: .*").ReplaceAllString(want, "udp: listen udp 127.0.0.1:0: socket: protocol not supported")
			}
			f.Confine("--", selftalk).Run().WantExit(0).WantExactStdout(want).WantQuiet()
		})
	}
}
