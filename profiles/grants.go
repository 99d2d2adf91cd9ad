package profiles

import (
	"slices"
	"sync"

	"github.com/jail-sandbox/jail/internal/allowlist"
)

// Grants is what a person has approved for one run or session.
type Grants struct {
	// Read and Write hold literal paths.
	Read, Write []string
	// Hosts holds allowlist entries.
	Hosts []string
}

type grants struct {
	// read includes write.
	read, write []string
	entries     []string
	hosts       hostList
}

// WithGrants returns a policy that also allows exactly what was approved. A
// grant never overrules a deny rule or plan mode, and never opens jail's own
// files. A host entry that doesn't parse opens nothing.
func (p *Policy) WithGrants(approved Grants) *Policy {
	if len(approved.Read)+len(approved.Write)+len(approved.Hosts) == 0 {
		return p
	}
	widened := *p
	widened.files = sync.OnceValue(widened.listFiles)
	g := grants{read: slices.Clone(p.grants.read), write: slices.Clone(p.grants.write)}
	for _, path := range approved.Read {
		g.read = p.appendResolved(g.read, path)
	}
	if blocked := p.paths.blocked; blocked == nil || !blocked.final {
		for _, path := range approved.Write {
			g.read, g.write = p.appendResolved(g.read, path), p.appendResolved(g.write, path)
		}
	} else {
		for _, path := range approved.Write {
			if p.Read(p.Resolve(path)).Allowed {
				g.write = p.appendResolved(g.write, path)
			}
		}
	}
	g.entries = slices.Concat(p.grants.entries, approved.Hosts)
	for _, entry := range g.entries {
		if pattern, err := allowlist.Parse(entry); err == nil {
			g.hosts.add(pattern, &originApproval)
		}
	}
	widened.grants = g
	return &widened
}

func (p *Policy) appendResolved(paths []string, path string) []string {
	if path == "" {
		return paths
	}
	return append(paths, p.Resolve(path))
}
