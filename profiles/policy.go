// Package profiles resolves settings files, flags and defaults to a [Policy],
// which alone says whether a path or host may be used, and by which rule.
package profiles

// A Policy is the immutable result of merging every settings layer. It is safe
// for concurrent use. Callers must not change the slices and maps it returns.
type Policy struct {
	places
	layers      []Layer
	merged      Settings
	rules       []Rule
	policyFiles []PolicyFile
	warnings    []string
	paths       pathRules
	hosts       hostRules
	grants      grants
	// files lists the rules on paths once, on first use.
	files func() FileRules
}

// A Layer is the part of one source's settings that took effect.
type Layer struct {
	// Source is a settings file, "flags" or "profile NAME".
	Source   string
	Settings Settings

	rank rank
	// dir is what relative paths start from, and fileDir holds the file.
	dir, fileDir *node
}

// A PolicyFile is a policies/default.yaml that lies beside a settings file.
type PolicyFile struct {
	Path string
	// Trusted is false for a project's file, which may only tighten.
	Trusted bool
}

// Workspace returns the project's folder, free of symlinks.
func (p *Policy) Workspace() string { return p.workspace }

// Home returns the home directory, free of symlinks, or "" if there is none.
func (p *Policy) Home() string { return p.home }

// DataDir returns the folder for logs and sessions. It may not exist yet.
func (p *Policy) DataDir() string { return p.dataDir }

// CacheDir returns the workspace's private cache. It may not exist yet.
func (p *Policy) CacheDir() string { return p.cacheDir }

// UserSettingsFile returns where the user's settings are or would be, or "" if
// there is no home directory.
func (p *Policy) UserSettingsFile() string { return p.userFile }

// ProjectID names the workspace in a form that is safe as a file name.
func (p *Policy) ProjectID() string { return p.projectID }

// Warnings returns what the user should hear about the settings.
func (p *Policy) Warnings() []string { return p.warnings }

// Layers returns the layers in effect, strongest first.
func (p *Policy) Layers() []Layer { return p.layers }

// Settings returns the merged settings, with defaults filled in: no pointer in
// it is nil. Host names are normalised, and the paths of CA files and secrets
// are absolute.
func (p *Policy) Settings() Settings { return p.merged }

// Mode returns the mode in effect.
func (p *Policy) Mode() Mode { return p.merged.Permissions.DefaultMode }

// Rules returns the permission rules: deny rules first, then ask, then allow.
func (p *Policy) Rules() []Rule { return p.rules }

// PolicyFiles returns the governance policies that exist, strongest first.
func (p *Policy) PolicyFiles() []PolicyFile { return p.policyFiles }

// TrustScore returns an agent's score, and whether the settings give it one.
func (p *Policy) TrustScore(agent string) (score float64, configured bool) {
	for _, known := range p.merged.Agents {
		if sameAgent(known.Name, agent) {
			return *known.TrustScore, true
		}
	}
	return defaultTrustScore, false
}
