package launcher

import (
	"syscall"

	"github.com/jail-sandbox/jail/profiles"
)

// A Report says how a run went. Its JSON form is that of the --report flag.
type Report struct {
	// ExitCode is the command's own, or 128+N if signal N killed it. Otherwise
	// it is 124 after a timeout, 125 if jail could not go on, 126 if the command
	// was refused or can't be executed, and 127 if it does not exist.
	ExitCode int `json:"exit_code"`
	// Verdict is the gate's. It stays "ask" if nobody answered.
	Verdict profiles.Verdict `json:"verdict"`
	// Backend is "landlock", "bwrap" or "seatbelt"; "nested" inside another
	// jail; "none" with no sandbox; and empty if the command never started.
	Backend    string `json:"backend"`
	DurationMS int64  `json:"duration_ms"`
	// Denials lists what was refused, without repeats. Harmless probes are
	// listed only if the command failed.
	Denials []Denial `json:"denials"`

	// Signal is the signal that killed the command, or 0.
	Signal syscall.Signal `json:"signal,omitempty"`
	// Namespaces, Supervised and LandlockABI say what held a run on Linux.
	Namespaces  bool `json:"namespaces"`
	Supervised  bool `json:"supervised"`
	LandlockABI int  `json:"landlock_abi,omitempty"`
	// Notices tell of weaker protection, exceptions used, limits reached and
	// background processes ended.
	Notices []string `json:"notices,omitempty"`
	// Feedback is what hooks want the agent to see.
	Feedback string `json:"feedback,omitempty"`
	// Error is the text of the error that came with the report.
	Error string `json:"error,omitempty"`

	// Explanation is the denials, and the notices that Warn has not been told,
	// as a bounded number of lines that are safe to print.
	Explanation []string `json:"-"`
}

// A Denial is one refused action.
type Denial struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target"`
	Rule   string `json:"rule"`
	// Fix is the flag that would allow it, or advice where there is none.
	Fix string `json:"fix"`
}

// A Kind is a sort of action.
type Kind string

// The kinds. A Unix socket is a KindConnect with a path as its target.
const (
	KindCommand Kind = "command"
	KindRead    Kind = "read"
	KindWrite   Kind = "write"
	KindConnect Kind = "connect"
	KindSyscall Kind = "syscall"
)
