package launcher

import (
	"os"
	"syscall"
)

// signalContinue is the null signal, as nothing is ever stopped on Windows.
const signalContinue = syscall.Signal(0)

// hasInput is asked only after a deadline, which pipes on Windows don't have.
func hasInput(*os.File) bool { return false }
