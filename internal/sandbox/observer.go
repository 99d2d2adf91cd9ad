package sandbox

// An Observer hears what the user should know about a run. Its methods are
// called concurrently, and must not block.
type Observer interface {
	Denied(Denial)
	// Notice reports a protection that is weaker than usual, or an exception
	// that was used.
	Notice(message string)
}

// A Denial is one refused action.
type Denial struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`
	Rule   string `json:"rule"`
	// Fix is the flag that would allow it, or advice where there is none.
	Fix string `json:"fix"`
}

// Kind is the sort of action that was refused.
type Kind string

// The kinds of denial. A Unix socket is a KindConnect with a path as target.
const (
	KindCommand Kind = "command"
	KindRead    Kind = "read"
	KindWrite   Kind = "write"
	KindConnect Kind = "connect"
	KindSyscall Kind = "syscall"
)
