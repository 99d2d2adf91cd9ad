// Package spawn is jail's side of the keeper: it writes a command's start down
// as a program of system calls, sends it, and follows the command's fate.
package spawn
