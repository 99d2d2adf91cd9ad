package foreground

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is large enough for the kernel's structure in either direction,
// and starts with the handler in both.
type sigaction struct{ handler, _, _ uintptr }

const (
	handlerDefault = 0
	handlerIgnore  = 1
)

func swapAction(sig syscall.Signal, action *sigaction) (previous sigaction) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&previous)))
	return previous
}

func isIgnored(sig syscall.Signal) bool { return swapAction(sig, nil).handler == handlerIgnore }

func withoutSIGTTOU(do func()) {
	previous := swapAction(unix.SIGTTOU, &sigaction{handler: handlerIgnore})
	do()
	swapAction(unix.SIGTTOU, &sigaction{handler: previous.handler})
}

// stopSelf uses SIGSTOP, since Go's handler for another signal could not be
// put back afterwards.
func stopSelf(syscall.Signal) { _ = unix.Kill(unix.Getpid(), unix.SIGSTOP) }

func stopSelfIf(sig syscall.Signal, due func() bool) bool {
	stops := due()
	if stops {
		stopSelf(sig)
	}
	return stops
}

func raiseFatal(sig syscall.Signal) {
	swapAction(sig, &sigaction{handler: handlerDefault})
	_ = unix.Kill(unix.Getpid(), sig)
	time.Sleep(time.Second) // Another thread may be the one to take it.
}

// wakeAfter has no timer to use: a timeout that runs out during a stop fires
// when the job is continued.
func wakeAfter(time.Duration) (cancel func()) { return nil }
