// Package linuxrun is what the Linux back ends share: starting the keeper,
// supervising the command, and seeing the run to its end.
package linuxrun
