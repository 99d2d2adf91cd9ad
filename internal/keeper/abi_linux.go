package keeper

// What package syscall lacks. Importing x/sys for these would put off the fork
// until most other packages are initialised.
const (
	sysCloseRange     = 436
	setChildSubreaper = 36
	setSignalMask     = 2
	waitForPID        = 1
	pollIn            = 0x1
	pollHungUp        = 0x2000
)

// pollFD is the kernel's struct pollfd.
type pollFD struct {
	Fd              int32
	Events, Revents int16
}
