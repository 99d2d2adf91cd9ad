package spawn

import (
	"syscall"
	"unsafe"
)

// A Script is a list of system calls for the keeper to make.
type Script struct{ steps []*Step }

// A Step is one call in a Script.
type Step struct {
	purpose   string
	call      uintptr
	args      [6]Arg
	result    Slot
	tolerated [2]uint16
	optional  bool
}

// Data is memory that travels with a script.
type Data struct {
	bytes    []byte
	pointers []pointer
	// offset is its place in the program, once it has one.
	offset uintptr
}

// A pointer is a word of some Data that must hold the address of other Data.
type pointer struct {
	at uintptr
	to *Data
}

// Copy makes Data of a value that holds no Go pointer.
func Copy[T any](value T) *Data { return &Data{bytes: BytesOf(&value)} }

// BytesOf returns the memory that holds a value.
func BytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func text(s string) *Data { return &Data{bytes: append(append(make([]byte, 0, len(s)+1), s...), 0)} }

// A Slot is a C int that carries one step's result to later steps.
type Slot struct {
	data *Data
	at   uintptr
}

// Slot returns the C int at an offset.
func (d *Data) Slot(at uintptr) Slot { return Slot{d, at} }

// An Arg is one argument of a Step.
type Arg struct {
	// value is an offset, if there is data.
	value    uintptr
	data     *Data
	fromSlot bool
}

// Int passes a number.
func Int[T ~int | ~uint32 | ~uint64 | ~uintptr](n T) Arg { return Arg{value: uintptr(n)} }

// Address passes the address of data.
func Address(data *Data) Arg { return Arg{data: data} }

// String passes a C string.
func String(s string) Arg { return Address(text(s)) }

// stringArray passes a null-terminated array of C strings.
func stringArray(list []string) Arg {
	array := &Data{bytes: make([]byte, uintptr(len(list)+1)*wordSize), pointers: make([]pointer, len(list))}
	for i, s := range list {
		array.pointers[i] = pointer{uintptr(i) * wordSize, text(s)}
	}
	return Address(array)
}

// From passes what an earlier step saved.
func From(slot Slot) Arg { return Arg{slot.at, slot.data, true} }

// Call appends a step. Its purpose names it if it fails.
func (s *Script) Call(purpose string, call uintptr, args ...Arg) *Step {
	step := &Step{purpose: purpose, call: call}
	copy(step.args[:], args)
	s.steps = append(s.steps, step)
	return step
}

// Close appends a step that closes a saved descriptor.
func (s *Script) Close(fd Slot) { s.Call("close a descriptor", syscall.SYS_CLOSE, From(fd)) }

// SaveIn keeps the step's result in slot, and returns slot.
func (s *Step) SaveIn(slot Slot) Slot {
	s.result = slot
	return slot
}

// Save keeps the step's result in a new slot.
func (s *Step) Save() Slot { return s.SaveIn(Copy(int32(0)).Slot(0)) }

// Tolerate lets the step fail with up to two error numbers.
func (s *Step) Tolerate(errnos ...syscall.Errno) {
	for i, errno := range errnos {
		s.tolerated[i] = uint16(errno)
	}
}

// Optional lets the step fail in any way.
func (s *Step) Optional() { s.optional = true }

const wordSize = unsafe.Sizeof(uintptr(0))
