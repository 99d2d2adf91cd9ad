package foreground

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's structure. Its zero value is the default action,
// which os/signal has no way to restore.
type sigaction struct{ handler, flags, restorer, mask uint64 }

const (
	handlerIgnore = 1
	sigsetBytes   = 8
)

// swapAction fails only for SIGKILL and SIGSTOP, which have no other action.
func swapAction(sig syscall.Signal, action *sigaction) (previous sigaction) {
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&previous)), sigsetBytes, 0, 0)
	return previous
}

func isIgnored(sig syscall.Signal) bool { return swapAction(sig, nil).handler == handlerIgnore }

// withMask blocks or unblocks one signal on this thread while do runs.
func withMask(how int, sig syscall.Signal, do func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var set, previous unix.Sigset_t
	set.Val[0] = 1 << (sig - 1)
	_ = unix.PthreadSigmask(how, &set, &previous) // Fails only for a bad how.
	do()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
}

func withoutSIGTTOU(do func()) { withMask(unix.SIG_BLOCK, unix.SIGTTOU, do) }

// stopSelf takes the signal's default action, and returns once continued.
func stopSelf(sig syscall.Signal) {
	previous := swapAction(sig, &sigaction{})
	// Aimed at this thread, the signal acts before the call returns.
	withMask(unix.SIG_UNBLOCK, sig, func() { _ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig) })
	swapAction(sig, &previous)
}

// stopSelfIf raises the signal before it asks, and holds it back until then. A
// SIGCONT discards it, so none can slip in between the answer and the stop.
func stopSelfIf(sig syscall.Signal, due func() bool) (stopped bool) {
	if sig == unix.SIGSTOP { // It can't be held back.
		if stopped = due(); stopped {
			stopSelf(sig)
		}
		return stopped
	}
	previous := swapAction(sig, &sigaction{})
	withMask(unix.SIG_BLOCK, sig, func() {
		_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
		if stopped = due(); !stopped {
			swapAction(sig, &sigaction{handler: handlerIgnore}) // This discards it too.
		}
		withMask(unix.SIG_UNBLOCK, sig, func() {})
	})
	swapAction(sig, &previous)
	return stopped
}

func raiseFatal(sig syscall.Signal) {
	// A core pattern that names a program overrides the size limit.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	stopSelf(sig)
}

// wakeAfter has the kernel send us SIGCONT, since no timer of ours runs while
// we are stopped. It repeats, in case we stop again at that very moment.
func wakeAfter(delay time.Duration) (cancel func()) {
	event := struct {
		value          uint64
		signal, notify int32
		_              [48]byte
	}{signal: int32(unix.SIGCONT)}
	var timer int32
	if _, _, errno := unix.RawSyscall(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC,
		uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&timer))); errno != 0 {
		return nil
	}
	when := unix.ItimerSpec{
		Value:    unix.NsecToTimespec(delay.Nanoseconds()),
		Interval: unix.NsecToTimespec((250 * time.Millisecond).Nanoseconds()),
	}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(timer), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0)
	return func() { _, _, _ = unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(timer), 0, 0) }
}
