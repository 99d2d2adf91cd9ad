// Package profiles resolves settings files, flags and defaults to a [Policy],
// which alone says whether a path or host may be used, and by which rule.
package profiles

// A Policy is the immutable result of merging every settings layer.
type Policy struct{}
