package profiles

import "os"

func (l *loader) markRepository() {}

// Summary describes a policy to a jail inside it.
type Summary struct{ Workspace string }

// Summary describes the policy.
func (p *Policy) Summary() Summary { return Summary{p.workspace} }

// Covers names a restriction of inner that s lacks.
func (s Summary) Covers(inner *Policy) error { return nil }

// SaveAllowRule adds an allow rule to a settings file.
func SaveAllowRule(file, rule string) error { return os.ErrInvalid }
