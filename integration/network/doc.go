// Package network runs real clients in the sandbox against servers of the
// tests' own.
package network
