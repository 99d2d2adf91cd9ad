package spawn

import (
	"syscall"
	"unsafe"
)

// A Script is a list of system calls for a forked child to make.
type Script struct{ steps []*Step }

// A Step is one call in a Script.
type Step struct {
	purpose   string
	trap      uintptr
	args      [6]Arg
	result    *Slot
	tolerated [2]syscall.Errno
	optional  bool
}

// A Slot carries one step's result, such as a descriptor, to later steps.
type Slot = int32

// An Arg is one argument of a Step.
type Arg struct {
	value   uintptr
	pointer unsafe.Pointer
	slot    *Slot
}

// Int passes a number.
func Int[T ~int | ~uint32 | ~uint64 | ~uintptr](n T) Arg { return Arg{value: uintptr(n)} }

// Pointer passes the address of a value.
func Pointer[T any](p *T) Arg { return Arg{pointer: unsafe.Pointer(p)} }

// String passes a C string.
func String(s string) Arg { return Pointer(&append([]byte(s), 0)[0]) }

// From passes what an earlier step saved.
func From(slot *Slot) Arg { return Arg{slot: slot} }

// Call appends a step. Its purpose names it if it fails.
func (s *Script) Call(purpose string, trap uintptr, args ...Arg) *Step {
	step := &Step{purpose: purpose, trap: trap}
	copy(step.args[:], args)
	s.steps = append(s.steps, step)
	return step
}

// Close appends a step that closes a saved descriptor.
func (s *Script) Close(fd *Slot) { s.Call("close a descriptor", syscall.SYS_CLOSE, From(fd)) }

// SaveIn keeps the step's result in slot, and returns slot.
func (s *Step) SaveIn(slot *Slot) *Slot {
	s.result = slot
	return slot
}

// Save keeps the step's result in a new slot.
func (s *Step) Save() *Slot { return s.SaveIn(new(Slot)) }

// Tolerate lets the step fail with up to two error numbers.
func (s *Step) Tolerate(errnos ...syscall.Errno) *Step {
	copy(s.tolerated[:], errnos)
	return s
}

// Optional lets the step fail in any way.
func (s *Step) Optional() { s.optional = true }

//go:nosplit
//go:norace
func (a *Arg) load() uintptr {
	if a.slot != nil {
		return uintptr(*a.slot)
	}
	return a.value + uintptr(a.pointer)
}

//go:nosplit
//go:norace
func (s *Step) run() syscall.Errno {
	a := &s.args
	result, _, errno := syscall.RawSyscall6(s.trap, a[0].load(), a[1].load(), a[2].load(), a[3].load(), a[4].load(), a[5].load())
	if s.result != nil {
		*s.result = Slot(result)
	}
	if s.optional || errno == s.tolerated[0] || errno == s.tolerated[1] {
		return 0
	}
	return errno
}
