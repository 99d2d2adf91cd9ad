// Package serve tests the daemon and its console, through the real binary.
package serve
