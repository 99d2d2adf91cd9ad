// Package stress holds the long tests, behind the build tag "stress".
// scripts/stress runs them.
package stress
