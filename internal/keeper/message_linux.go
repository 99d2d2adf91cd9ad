package keeper

import "unsafe"

// A Message passes between jail and the keeper.
type Message struct {
	Kind    Kind
	A, B, C int32
}

// MessageSize is the length of every message.
const MessageSize = unsafe.Sizeof(Message{})

// Kind says what a [Message] means.
type Kind int32

// What jail sends.
const (
	// RequestKeep carries descriptors, which get the numbers from ProgramFD on.
	RequestKeep   Kind = iota + 1
	RequestSetUp       // A: the program's size
	RequestStart       // forks the command
	RequestExec        // ends the command's CallAwaitExec
	RequestSignal      // A: signal
	RequestRelay       // A: signal
	RequestSocket      // A: family, B: type, C: protocol
)

// What the keeper sends.
const (
	EventReady    Kind = iota + 100 // A: the keeper's pid as the run sees it
	EventListener                   // carries the seccomp listener
	EventStarted
	EventFailed  // A: errno, B: a step's index or a Task
	EventStopped // A: wait status
	EventExited  // A: wait status, B: whether other processes remain
	EventSocket  // A: errno, or carries the socket
)

// A Task is work of the keeper's own that can fail. It is negative, unlike the
// index of a step.
type Task = int32

// The tasks.
const (
	TaskNamespaces Task = -1 - iota
	TaskDescriptors
	TaskProcess
	TaskProgram
)

// The keeper's descriptors.
const (
	ControlFD = iota
	// FactoryFD carries the requests that wait for an answer.
	FactoryFD
	exitsFD
	ProgramFD
)

// MaxDescriptors is how many one message can carry.
const MaxDescriptors = 250

// EnclosingPrctl is the prctl option, unknown to the kernel, by which jail asks
// whether it runs inside another jail, and so needs no keeper.
const EnclosingPrctl = 0x6a61696c
