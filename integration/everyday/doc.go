// Package everyday tests that ordinary work with real tools runs unchanged,
// with no settings, in each Linux back end.
package everyday
