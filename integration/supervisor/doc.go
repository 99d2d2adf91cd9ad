// Package supervisor tests that the calls which the Linux supervisor performs
// for a command behave like the kernel's own, and that races gain nothing.
package supervisor
