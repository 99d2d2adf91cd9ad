//go:build !linux

package headstart

// Abandon has nothing to undo on this system.
func Abandon() {}
