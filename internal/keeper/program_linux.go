package keeper

import (
	"syscall"
	"unsafe"
)

// A Header starts a program. The steps follow it, then the offsets of the words
// that must become addresses, then the data that the steps refer to.
type Header struct {
	// The steps up to Keeper run at RequestSetUp. Those up to Command run in the
	// keeper at RequestStart, and those up to End in the command's process.
	Keeper, Command, End uint32
	Relocations          uint32
}

// A Step is one system call.
type Step struct {
	Call uintptr
	Args [6]uintptr
	// FromSlot has a bit for each argument that is the address of its value.
	FromSlot uint8
	Optional bool
	// Tolerated lists errors that are no failure.
	Tolerated [2]uint16
	// Result, if not 0, is the address of the slot that keeps the result.
	Result uintptr
}

// These calls are the keeper's, not the kernel's.
const (
	// CallHandOver sends the descriptor in its argument as EventListener.
	CallHandOver = ^uintptr(iota)
	// CallAwaitExec waits for RequestExec.
	CallAwaitExec
	// CallReportTo says that ControlFD has moved to its argument.
	CallReportTo
)

// at turns an address in the program, which is no memory of Go's, into a pointer.
//
//go:nosplit
//go:norace
func at(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

//go:nosplit
//go:norace
func (c *child) header() *Header { return (*Header)(at(c.program)) }

//go:nosplit
//go:norace
func (c *child) stepAddress(index uint32) uintptr {
	return c.program + unsafe.Sizeof(Header{}) + uintptr(index)*unsafe.Sizeof(Step{})
}

//go:nosplit
//go:norace
func (c *child) load(size uintptr) {
	var errno syscall.Errno
	c.program, _, errno = syscall.RawSyscall6(syscall.SYS_MMAP, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_POPULATE, ProgramFD, 0)
	if errno != 0 {
		c.fail(TaskProgram, errno)
	}
	offsets := c.stepAddress(c.header().End)
	for i := range uintptr(c.header().Relocations) {
		offset := *(*uintptr)(at(offsets + i*unsafe.Sizeof(offsets)))
		*(*uintptr)(at(c.program + offset)) += c.program
	}
}

// run ends the process if a step fails.
//
//go:nosplit
//go:norace
func (c *child) run(from, to uint32) {
	for i := from; i < to; i++ {
		s := (*Step)(at(c.stepAddress(i)))
		for n := range s.Args {
			if s.FromSlot&(1<<n) != 0 {
				s.Args[n] = uintptr(*(*int32)(at(s.Args[n])))
			}
		}
		switch s.Call {
		case CallHandOver:
			c.send(c.control, EventListener, 0, 0, int32(s.Args[0]))
		case CallAwaitExec:
			if !c.receive(c.control) {
				exit()
			}
		case CallReportTo:
			c.control = s.Args[0]
		default:
			result, _, errno := syscall.RawSyscall6(s.Call, s.Args[0], s.Args[1], s.Args[2], s.Args[3], s.Args[4], s.Args[5])
			if errno != 0 && !s.Optional && uint16(errno) != s.Tolerated[0] && uint16(errno) != s.Tolerated[1] {
				c.fail(int32(i), errno)
			}
			if s.Result != 0 {
				*(*int32)(at(s.Result)) = int32(result)
			}
		}
	}
}
