//go:build !linux

package backends

import "github.com/jail-sandbox/jail/profiles"

// Enclosing finds no outer jail, since only a supervisor can vouch for one.
func Enclosing() (profiles.Summary, bool) { return profiles.Summary{}, false }
