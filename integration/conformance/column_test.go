//go:build unix

package conformance

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// newestABI is the newest Landlock version that the table knows.
const newestABI = 11

// A column is one way of confining the table's attempts.
type column struct {
	tier harness.Tier
	// abi is the Landlock version in use, or 0 for none.
	abi          int
	unsupervised bool
}

func (c column) String() string {
	name := c.tier.Name
	if c.tier.MaxABI != 0 {
		name += fmt.Sprint("-abi", c.tier.MaxABI)
	}
	if c.unsupervised {
		name += "-unsupervised"
	}
	return name
}

func (c column) landlock() bool   { return c.tier.Backend == harness.Namespaces.Backend }
func (c column) bubblewrap() bool { return c.tier.Backend == harness.Bubblewrap.Backend }
func (c column) seatbelt() bool   { return c.tier.Backend == harness.Seatbelt.Backend }

// sharesHost is true where Landlock works without namespaces.
func (c column) sharesHost() bool { return c.landlock() && !c.tier.Namespaces }

func inSeatbelt(what string) gap { return gap{in: column.seatbelt, what: what} }

func withoutSupervisor(what string) gap {
	return gap{in: func(c column) bool { return c.unsupervised }, what: what}
}

func withoutSupervisorBelow(abi int, what string) gap {
	return gap{in: func(c column) bool { return c.unsupervised && c.abi < abi }, what: what}
}

// bare is true where mounts and the seccomp filter are all that there is.
func (c column) bare() bool { return c.bubblewrap() && c.unsupervised }

// columnsFor lists the columns to run as user: each back end as the kernel has
// it, and then the variants that JAIL_TEST_COLUMNS asks for.
func columnsFor(user harness.User) []column {
	if runtime.GOOS == "darwin" {
		return []column{{tier: harness.Seatbelt}}
	}
	native := harness.LandlockABI()
	columns := []column{{tier: harness.Namespaces, abi: native}, {tier: harness.NoNamespaces, abi: native}, {tier: harness.Bubblewrap}}
	switch os.Getenv("JAIL_TEST_COLUMNS") {
	case "native":
		return columns
	case "all":
		return append(columns, everyVariant(native)...)
	}
	users := harness.Users()
	for i, c := range usualVariants(native) {
		if users[i%len(users)] == user {
			columns = append(columns, c)
		}
	}
	return columns
}

func atABI(tier harness.Tier, abi int) column { return column{tier: tier.AtABI(abi), abi: abi} }

// usualVariants are the oldest Landlock, that of Ubuntu 24.04 and that of
// Debian 13, and a run with no supervisor. The users take turns.
func usualVariants(native int) []column {
	variants := []column{
		atABI(harness.NoNamespaces, 1), atABI(harness.Namespaces, 1), atABI(harness.Namespaces, 4), atABI(harness.NoNamespaces, 4),
		atABI(harness.NoNamespaces, 6),
	}
	variants = slices.DeleteFunc(variants, func(c column) bool { return c.abi >= native })
	return append(variants, column{tier: harness.Namespaces, abi: native, unsupervised: true})
}

func everyVariant(native int) []column {
	variants := []column{{tier: harness.Namespaces, abi: native, unsupervised: true}, {tier: harness.Bubblewrap, unsupervised: true}}
	for abi := 1; abi < native; abi++ {
		unsupervised := atABI(harness.Namespaces, abi)
		unsupervised.unsupervised = true
		variants = append(variants, atABI(harness.Namespaces, abi), atABI(harness.NoNamespaces, abi), unsupervised)
	}
	return variants
}
