//go:build unix

package harness

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Tier is one way for jail to confine a command. The zero Tier leaves the
// choice to jail.
type Tier struct {
	Name string
	// Flags and Env make jail use the tier.
	Flags, Env []string

	// Backend is the back end's name in reports.
	Backend    string
	Namespaces bool
	// MaxABI is the emulated Landlock ABI, or 0 for the kernel's own.
	MaxABI int
}

// The tiers. A fixture skips its test where the machine lacks its tier.
var (
	Namespaces   = Tier{Name: "namespaces", Flags: []string{"--backend", "landlock"}, Backend: "landlock", Namespaces: true}
	NoNamespaces = Tier{Name: "no-namespaces", Flags: []string{"--backend", "landlock", "--no-namespaces"}, Backend: "landlock"}
	Bubblewrap   = Tier{Name: "bwrap", Flags: []string{"--backend", "bwrap"}, Backend: "bwrap", Namespaces: true}
	Seatbelt     = Tier{Name: "seatbelt", Flags: []string{"--backend", "seatbelt"}, Backend: "seatbelt"}
)

// Tiers lists this operating system's tiers.
func Tiers() []Tier {
	if runtime.GOOS == "darwin" {
		return []Tier{Seatbelt}
	}
	return []Tier{Namespaces, NoNamespaces, Bubblewrap}
}

// AtABI returns the tier as it is on a kernel with an older Landlock.
func (tier Tier) AtABI(abi int) Tier {
	tier.MaxABI = abi
	tier.Env = append(slices.Clone(tier.Env), "JAIL_LANDLOCK_ABI="+strconv.Itoa(abi))
	return tier
}

// Need skips the test unless user can have the tier on this machine. It never
// asks jail, so a broken jail can't cause a skip.
func (tier Tier) Need(t testing.TB, user User) {
	t.Helper()
	if tier.Name == "" {
		return
	}
	lack := tier.lack(user)
	if lack == "" {
		return
	}
	if tier.MaxABI == 0 && slices.Contains(strings.Split(os.Getenv("JAIL_TEST_REQUIRE"), ","), tier.Name) {
		t.Fatalf("JAIL_TEST_REQUIRE names %s, but this machine lacks %s", tier.Name, lack)
	}
	t.Skipf("this machine lacks %s", lack)
}

// EachTier runs test in parallel in each tier, as an unprivileged user.
func EachTier(t *testing.T, test func(*testing.T, *Fixture), options ...Option) {
	t.Helper()
	for _, tier := range Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			t.Parallel()
			test(t, New(t, append([]Option{In(tier), As(Unprivileged())}, options...)...))
		})
	}
}

// EachTierAndUser is EachTier for root as well, when root runs the tests.
func EachTierAndUser(t *testing.T, test func(*testing.T, *Fixture), options ...Option) {
	t.Helper()
	for _, user := range Users() {
		t.Run(user.Name, func(t *testing.T) {
			t.Parallel()
			EachTier(t, test, append([]Option{As(user)}, options...)...)
		})
	}
}
