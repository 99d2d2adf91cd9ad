// Package conformance holds the table of protections, and runs it against
// every back end that the machine has. docs/backends.md is made from it.
package conformance
