package profiles

import (
	"cmp"
	"os"
)

// Options says where [Load] looks. The zero value is the current process's view.
type Options struct {
	// Dir is the caller's current folder.
	Dir string
	// Workspace beats JAIL_WORKSPACE, which beats SessionWorkspace. With none
	// of them, the workspace is found from Dir.
	Workspace        string
	SessionWorkspace string
	// SettingsFile beats JAIL_SETTINGS.
	SettingsFile string
	// Environ is the caller's environment; nil means [os.Environ].
	Environ []string
	// Flags is the layer just below the managed one.
	Flags Settings
	// ManagedFile replaces /etc/jail/settings.json.
	ManagedFile string
}

type places struct{ workspace, home, dataDir, cacheDir, userFile, projectID string }
type pathRules struct{}
type hostRules struct{}
type origin struct{}

// Load reads every layer and resolves them to a policy.
func Load(o Options) (*Policy, error) {
	dir, err := os.Getwd()
	p := &Policy{places: places{workspace: cmp.Or(o.Workspace, o.Dir, dir), home: os.Getenv("HOME")}}
	defaults := defaultSettings()
	p.merged.underlay(&o.Flags, sourceFlags)
	p.merged.underlay(&defaults, sourceBuiltIn)
	return p, err
}

// Read judges reading a path.
func (p *Policy) Read(path string) Decision { return Decision{Allowed: true} }

// Write judges changing a path.
func (p *Policy) Write(path string) Decision { return Decision{Allowed: within(path, p.workspace)} }

// Move judges renaming a folder.
func (p *Policy) Move(from, to string) Decision { return Decision{Allowed: true} }

// UnixSocket judges connecting to a socket on the host.
func (p *Policy) UnixSocket(path string) Decision { return Decision{} }

// Connect judges a connection.
func (p *Policy) Connect(host string, port uint16) Decision { return Decision{} }

// Pinned reports whether a path must stay in place.
func (p *Policy) Pinned(path string) bool { return within(p.workspace, path) }

// Resolve makes a path absolute.
func (p *Policy) Resolve(path string) string { return path }

// Files lists the rules on paths.
func (p *Policy) Files() FileRules {
	return FileRules{Writable: []WritableRoot{{p.workspace, true}}, Supervise: true}
}

// Environment scrubs an environment.
func (p *Policy) Environment(environ []string) []string { return nil }

// WithGrants adds approvals.
func (p *Policy) WithGrants(Grants) *Policy { return p }

// Summary describes a policy to a jail inside it.
type Summary struct{ Workspace string }

// Summary describes the policy.
func (p *Policy) Summary() Summary { return Summary{p.workspace} }

// Covers names a restriction of inner that s lacks.
func (s Summary) Covers(inner *Policy) error { return nil }

// SaveAllowRule adds an allow rule to a settings file.
func SaveAllowRule(file, rule string) error { return os.ErrInvalid }
