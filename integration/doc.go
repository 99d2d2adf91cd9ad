// Package integration tests the real jail binary against the real kernel. It
// holds only tests; see docs/testing.md.
package integration
