package spawn

import (
	"slices"
	"unsafe"

	"github.com/jail-sandbox/jail/internal/keeper"
)

// An encoder lays out a program's data, and notes which words are addresses.
type encoder struct {
	placed      []*Data
	size        uintptr
	relocations uintptr
}

func (e *encoder) place(d *Data) {
	if d == nil {
		return
	}
	if e.relocations++; d.offset != 0 {
		return
	}
	d.offset = e.size
	e.size += (uintptr(len(d.bytes)) + wordSize - 1) &^ (wordSize - 1)
	e.placed = append(e.placed, d)
	for _, p := range d.pointers {
		e.place(p.to)
	}
}

// encode returns the program that runs three scripts in the keeper's order, and
// its steps. The scripts can't be used again.
func encode(setup, becomeKeeper, becomeCommand Script) ([]byte, []*Step) {
	steps := slices.Concat(setup.steps, becomeKeeper.steps, becomeCommand.steps)
	e := encoder{size: wordSize}
	for _, step := range steps {
		for _, arg := range &step.args {
			e.place(arg.data)
		}
		e.place(step.result.data)
	}
	const headerSize, stepSize = unsafe.Sizeof(keeper.Header{}), unsafe.Sizeof(keeper.Step{})
	nextRelocation := headerSize + uintptr(len(steps))*stepSize
	dataStart := nextRelocation + e.relocations*wordSize
	program := make([]byte, dataStart+e.size)
	point := func(word uintptr, to *Data, within uintptr) {
		if to != nil {
			target := dataStart + to.offset + within
			copy(program[word:], BytesOf(&target))
			nextRelocation += uintptr(copy(program[nextRelocation:], BytesOf(&word)))
		}
	}
	copy(program, BytesOf(&keeper.Header{
		Keeper: uint32(len(setup.steps)), Command: uint32(len(steps) - len(becomeCommand.steps)), End: uint32(len(steps)),
		Relocations: uint32(e.relocations),
	}))
	for i, step := range steps {
		at, encoded := headerSize+uintptr(i)*stepSize, step.encode()
		copy(program[at:], BytesOf(&encoded))
		for n, arg := range &step.args {
			point(at+unsafe.Offsetof(encoded.Args)+uintptr(n)*wordSize, arg.data, arg.value)
		}
		point(at+unsafe.Offsetof(encoded.Result), step.result.data, step.result.at)
	}
	for _, d := range e.placed {
		copy(program[dataStart+d.offset:], d.bytes)
		for _, p := range d.pointers {
			point(dataStart+d.offset+p.at, p.to, 0)
		}
	}
	return program, steps
}

func (s *Step) encode() keeper.Step {
	encoded := keeper.Step{Call: s.call, Optional: s.optional, Tolerated: s.tolerated}
	for n, arg := range &s.args {
		if encoded.Args[n] = arg.value; arg.fromSlot {
			encoded.FromSlot |= 1 << n
		}
	}
	return encoded
}
