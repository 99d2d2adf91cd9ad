package keeper

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheConstantsAreTheKernels(t *testing.T) {
	ours := [...]int{sysCloseRange, setChildSubreaper, setSignalMask, waitForPID, pollIn, pollHungUp}
	want := [...]int{unix.SYS_CLOSE_RANGE, unix.PR_SET_CHILD_SUBREAPER, unix.SIG_SETMASK, unix.P_PID, unix.POLLIN, unix.POLLRDHUP}
	if ours != want {
		t.Errorf("got %v, want %v", ours, want)
	}
	_ = unix.PollFd(pollFD{})
}
