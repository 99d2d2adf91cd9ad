// Package inherit decides which of the descriptors that this process was
// started with may go on to a sandboxed command. An open descriptor is a right
// that the sandbox never checks again.
package inherit

// A Withheld descriptor was closed for the command.
type Withheld struct {
	Number int
	Why    string
	// Fix is the flag that would let it through, if there is one.
	Fix string
}
