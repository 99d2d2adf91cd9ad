//go:build unix

package conformance

import (
	"fmt"
	"os"
	"runtime"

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

// columnsFor lists the columns to run as user. Older Landlock versions are
// shared out among the users, unless JAIL_TEST_ABIS is "all" or "none".
func columnsFor(user harness.User) []column {
	if runtime.GOOS == "darwin" {
		return []column{{tier: harness.Seatbelt}}
	}
	native := harness.LandlockABI()
	columns := []column{{tier: harness.Namespaces, abi: native}, {tier: harness.NoNamespaces, abi: native}, {tier: harness.Bubblewrap},
		{tier: harness.Namespaces, abi: native, unsupervised: true}}
	users, wanted := harness.Users(), os.Getenv("JAIL_TEST_ABIS")
	for abi := 1; abi < native && wanted != "none"; abi++ {
		for i, tier := range []harness.Tier{harness.Namespaces, harness.NoNamespaces} {
			if wanted == "all" || users[(abi+i)%len(users)] == user {
				columns = append(columns, column{tier: tier.AtABI(abi), abi: abi})
			}
		}
	}
	return columns
}
