package harness

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// LandlockABI is the kernel's Landlock version, or 0 if it has none.
func LandlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// lack names what the machine is missing for the tier, if anything.
func (tier Tier) lack(user User) string {
	switch tier.Backend {
	case Seatbelt.Backend:
		return "macOS"
	case Bubblewrap.Backend:
		if _, err := exec.LookPath("bwrap"); err != nil {
			return "bubblewrap"
		}
	default:
		if abi := max(tier.MaxABI, 1); LandlockABI() < abi {
			return fmt.Sprintf("Landlock ABI %d", abi)
		}
	}
	if tier.Namespaces && !HasNamespaces(user) {
		return "user namespaces that can mount"
	}
	return ""
}

var namespacesByUser sync.Map // User → bool

// HasNamespaces reports whether user gets a user namespace with real power:
// some systems hand out one in which nothing can be mounted.
func HasNamespaces(user User) bool {
	if known, ok := namespacesByUser.Load(user); ok {
		return known == true
	}
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "--net", "--ipc", "--pid", "--fork", "--mount-proc", "true")
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user.credential()}
	works := cmd.Run() == nil
	namespacesByUser.Store(user, works)
	return works
}
