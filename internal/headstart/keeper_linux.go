package headstart

import (
	"bytes"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/seccomp"
)

// The kernel builds a run's namespaces on another core while jail loads its
// settings. A wrong guess only costs that work.
func init() { //nolint:gochecknoinits // It must come before the other packages'.
	runs, namespaces := guessRun(commandLine())
	if !runs || isNested() {
		return
	}
	if !namespaces || !keeper.Reserve(keeper.OwnNamespaces) {
		keeper.Reserve(keeper.UnderReaper)
	}
	useHugePage()
}

// Abandon must be called before jail exits, so that no process is left behind.
func Abandon() { keeper.DiscardSpare() }

// isNested spares an outer jail from refusing namespaces that are not needed.
func isNested() bool {
	policy, err := unix.PrctlRetInt(seccomp.EnclosingPrctl, 0, 0, 0, 0)
	if err != nil || policy == 0 {
		return false
	}
	_ = unix.Close(policy)
	return true
}

// commandLine returns the start of os.Args, which does not exist yet.
func commandLine() [][]byte {
	fd, err := unix.Open("/proc/self/cmdline", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	buffer := make([]byte, 1024)
	n, _ := unix.Read(fd, buffer)
	return bytes.Split(buffer[:max(n, 0)], []byte{0})
}

func guessRun(args [][]byte) (runs, namespaces bool) {
	if len(args) < 2 || bytes.HasSuffix(args[0], []byte("jail-bash")) {
		return len(args) > 1, true
	}
	namespaces = true
	for _, arg := range args[1:] {
		switch string(arg) {
		case "--", "-c":
			return bytes.HasPrefix(args[1], []byte("-")), namespaces
		case "--no-namespaces":
			namespaces = false
		case "bwrap", "--backend=bwrap":
			return false, false
		}
	}
	return false, false
}
