//go:build unix && !linux

package harness

import "os"

// LandlockABI is the kernel's Landlock version, or 0 if it has none.
func LandlockABI() int { return 0 }

// HasNamespaces reports whether user gets a user namespace with real power.
func HasNamespaces(User) bool { return false }

// lack names what the machine is missing for the tier, if anything.
func (tier Tier) lack(User) string {
	if tier.Backend != Seatbelt.Backend {
		return "Linux"
	}
	if _, err := os.Stat("/usr/bin/sandbox-exec"); err != nil {
		return "sandbox-exec"
	}
	return ""
}
