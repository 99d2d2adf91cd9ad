package headstart

import (
	"syscall"

	"github.com/jail-sandbox/jail/internal/keeper"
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
	growStack(0)
}

// Abandon must be called before jail exits, so that no process is left behind.
func Abandon() { keeper.DiscardSpare() }

// isNested spares an outer jail from refusing namespaces that are not needed.
func isNested() bool {
	policy, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, keeper.EnclosingPrctl, 0, 0, 0, 0, 0)
	if errno != 0 || policy == 0 {
		return false
	}
	_ = syscall.Close(int(policy))
	return true
}

// commandLine returns the start of os.Args, which does not exist yet.
func commandLine() (args []string) {
	fd, err := syscall.Open("/proc/self/cmdline", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	buffer := make([]byte, 1024)
	n, _ := syscall.Read(fd, buffer)
	for start, end := 0, 0; end < n; end++ {
		if buffer[end] == 0 {
			args, start = append(args, string(buffer[start:end])), end+1
		}
	}
	return args
}

func guessRun(args []string) (runs, namespaces bool) {
	const dropIn = "jail-bash"
	if len(args) < 2 || args[0][max(0, len(args[0])-len(dropIn)):] == dropIn {
		return len(args) > 1, true
	}
	namespaces = true
	for _, arg := range args[1:] {
		switch arg {
		case "--", "-c":
			return args[1] != "" && args[1][0] == '-', namespaces
		case "--no-namespaces":
			namespaces = false
		case "bwrap", "--backend=bwrap":
			return false, false
		}
	}
	return false, false
}
