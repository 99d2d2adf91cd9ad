package spawn

import (
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// OnOwnThread runs work in the background, on a thread that has every signal
// blocked and ends with it. The work may therefore give up capabilities.
func OnOwnThread(work func()) {
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread can't end. Hold it until another is taken.
			moved := make(chan struct{})
			OnOwnThread(func() {
				close(moved)
				work()
			})
			<-moved
			runtime.UnlockOSThread()
			return
		}
		var all unix.Sigset_t
		for i := range all.Val {
			all.Val[i]--
		}
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, nil) // Fails only for bad arguments.
		work()
	}()
}

// ordinaryRootCapabilities let root work on files of any owner and serve on a
// low port, as builds in containers expect. The sandbox still decides where.
const ordinaryRootCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER |
	1<<unix.CAP_FSETID | 1<<unix.CAP_NET_BIND_SERVICE

// KeptCapabilities returns the capabilities that a command may keep.
func KeptCapabilities() uint32 { return rootCapabilities() & ordinaryRootCapabilities }

// HasCapability reports whether this is root with one of the first 32 capabilities.
func HasCapability(capability int) bool { return rootCapabilities()&(1<<capability) != 0 }

func rootCapabilities() uint32 {
	header, data := capabilitySets(0)
	if os.Geteuid() != 0 || unix.Capget(header, &data[0]) != nil {
		return 0
	}
	return data[0].Effective
}

// LimitThreadCapabilities leaves the calling thread with only those in keep.
func LimitThreadCapabilities(keep uint32) error {
	header, data := capabilitySets(keep)
	return os.NewSyscallError("capset", unix.Capset(header, &data[0]))
}

func capabilitySets(keep uint32) (*unix.CapUserHeader, *[2]unix.CapUserData) {
	return &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3},
		&[2]unix.CapUserData{{Effective: keep, Permitted: keep}}
}

// OriginalOpenFiles returns the descriptor limit that this process started
// with. Go raises it, and programs that use select need it back.
var OriginalOpenFiles = sync.OnceValue(func() unix.Rlimit {
	var raised, original unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &raised)
	if raised.Cur != raised.Max-1 {
		return raised
	}
	// Go tells nobody the old limit, but puts it back before an exec, even one
	// that can only fail.
	_ = syscall.Exec("", nil, nil)
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &original)
	_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &raised)
	return original
})
