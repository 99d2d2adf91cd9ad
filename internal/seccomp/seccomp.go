// Package seccomp holds the system call filters. libseccomp compiles them from
// the tables in gen, ahead of time, so that the binary needs no C library.
package seccomp

//go:generate go run -tags libseccomp ./gen

// A Variant picks a filter. Calls that a run has no reason to hand to the
// supervisor stay at full speed.
type Variant uint8

const (
	// Supervised hands writes and connections to the supervisor.
	Supervised Variant = 1 << iota
	// SharedHost is for a run in the host's pid, IPC and network namespaces.
	SharedHost
	// Reads hands every open to the supervisor.
	Reads
	// Signals hands signals to the supervisor, where Landlock can't scope them.
	Signals
	// NoUnixSockets refuses them, where nothing could judge their connections.
	NoUnixSockets

	// VariantLimit is above every combination.
	VariantLimit
)

// Valid reports whether the options make sense together.
func (v Variant) Valid() bool {
	if v&Supervised != 0 {
		return v&NoUnixSockets == 0
	}
	return v&(SharedHost|Reads|Signals) == 0
}

const (
	// StagingFD is the one descriptor whose close the supervisor hears of, so
	// that it can judge what was written without slowing every other close.
	StagingFD = 1023
)

// Program returns the filter as an array of struct sock_filter, or "" if there
// is none for this architecture.
func Program(v Variant) string { return programs[v] }
