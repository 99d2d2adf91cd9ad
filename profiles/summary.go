package profiles

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jail-sandbox/jail/internal/allowlist"
)

// A Summary is what a jail tells a jail inside it about its policy. It holds
// no secret, and can be sent as JSON.
type Summary struct{ enforced summary }

// MarshalJSON implements [json.Marshaler]. The form is not stable.
func (s Summary) MarshalJSON() ([]byte, error) { return json.Marshal(s.enforced) }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Summary) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &s.enforced) }

type summary struct {
	Workspace string `json:"workspace"`
	Mode      Mode   `json:"mode"`
	// Writable leaves out temporary folders and caches, which are in Scratch.
	Writable []string `json:"writable"`
	Scratch  []string `json:"scratch"`
	// Unreadable and Unwritable have no Pattern where they are plain paths.
	Unreadable []Glob `json:"unreadable"`
	Unwritable []Glob `json:"unwritable"`
	// Reopened lists what is readable although it lies in a secret store.
	Reopened     []string          `json:"reopened"`
	AllowedHosts []allowlist.Entry `json:"allowedHosts"`
	DeniedHosts  []allowlist.Entry `json:"deniedHosts"`
	RequestRules []RequestRule     `json:"requestRules"`
	ReadsBlocked bool              `json:"readsBlocked"`
	PrivateTmp   bool              `json:"privateTmp"`
	GitConfig    GitConfig         `json:"gitConfig"`
}

// Summary describes the policy to a jail that starts inside it.
func (p *Policy) Summary() Summary {
	files := p.Files()
	s := summary{
		Workspace: p.workspace, Mode: p.Mode(), Reopened: files.ReadExceptions,
		Unreadable: files.UnreadableGlobs, Unwritable: files.UnwritableGlobs,
		AllowedHosts: slices.Concat(p.hosts.allow.patterns(), p.grants.hosts.patterns()), DeniedHosts: p.hosts.deny.patterns(),
		RequestRules: p.Settings().Sandbox.Network.RequestRules,
		ReadsBlocked: p.paths.blocked != nil, PrivateTmp: files.PrivateTmp, GitConfig: files.GitConfig,
	}
	for _, root := range files.Writable {
		if root.Guarded {
			s.Writable = append(s.Writable, root.Path)
		} else {
			s.Scratch = append(s.Scratch, root.Path)
		}
	}
	for _, g := range files.WritableGlobs {
		if at := p.paths.standing(g.Root); at.denyRead.or(at.denyWrite).origin == nil {
			s.Writable = append(s.Writable, g.Root)
		}
	}
	for _, path := range files.Unreadable {
		s.Unreadable = append(s.Unreadable, Glob{Root: path})
	}
	for _, path := range files.Unwritable {
		s.Unwritable = append(s.Unwritable, Glob{Root: path})
	}
	return Summary{s}
}

func (l *hostList) patterns() []allowlist.Entry {
	var all []allowlist.Entry
	for _, key := range slices.Sorted(maps.Keys(l.byKey)) {
		for _, entry := range l.byKey[key] {
			all = append(all, entry.Entry)
		}
	}
	return all
}

// Covers returns an error that names a restriction which inner's settings ask
// for and the outer jail does not enforce. What inner leaves to its defaults is
// inherited from the outer jail, and so are the working folders.
func (s Summary) Covers(inner *Policy) error {
	if lacking := s.enforced.lacking(inner); lacking != "" {
		return fmt.Errorf("the outer jail does not enforce %s", lacking)
	}
	return nil
}

func (s summary) lacking(inner *Policy) string {
	files := &inner.merged.Sandbox.Filesystem
	switch {
	case inner.Mode() == ModePlan && s.Mode != ModePlan:
		return "plan mode"
	case inner.paths.blocked != nil && !s.ReadsBlocked:
		return inner.paths.blocked.rule
	case *files.PrivateTmp && !s.PrivateTmp:
		return "sandbox.filesystem.privateTmp"
	case files.GitConfig == GitConfigReadOnly && s.GitConfig != GitConfigReadOnly:
		return "sandbox.filesystem.gitConfig readOnly"
	case inner.named && within(inner.workspace, s.Workspace) && inner.workspace != s.Workspace && s.canWrite(s.Workspace):
		return fmt.Sprintf("the narrower workspace %q", inner.workspace)
	}
	if from := s.lackingPathRule(inner); from != nil {
		return from.rule + " (" + from.source + ")"
	}
	for _, key := range slices.Sorted(maps.Keys(inner.hosts.deny.byKey)) {
		for _, entry := range inner.hosts.deny.byKey[key] {
			if s.canReach(entry.Entry) {
				return entry.origin.rule + " (" + entry.origin.source + ")"
			}
		}
	}
	for _, rule := range inner.Settings().Sandbox.Network.RequestRules {
		host, _ := allowlist.Parse(rule.Host)
		if s.canReach(host) && !slices.ContainsFunc(s.RequestRules, rule.sameAs) {
			return "the request rule for " + host.String()
		}
	}
	return ""
}

func (r RequestRule) sameAs(other RequestRule) bool {
	return r.Host == other.Host && slices.Equal(r.Methods, other.Methods) && slices.Equal(r.Paths, other.Paths)
}

func (s summary) lackingPathRule(inner *Policy) *origin {
	for _, n := range inner.paths.tree.marked {
		if n.marks.denyRead != nil && !s.hides(Glob{Root: n.path}) {
			return n.marks.denyRead
		}
		if n.marks.denyWrite != nil && s.canWrite(n.path) {
			return n.marks.denyWrite
		}
	}
	for _, g := range inner.paths.denyRead.all {
		if !s.hides(g.export()) {
			return g.origin
		}
	}
	for _, g := range inner.paths.denyWrite.all {
		if s.canWrite(g.root) && !slices.ContainsFunc(slices.Concat(s.Unreadable, s.Unwritable), g.export().sameAs) {
			return g.origin
		}
	}
	return nil
}

func (g Glob) sameAs(other Glob) bool {
	return g.Root == other.Root && g.Pattern == other.Pattern && slices.EqualFunc(g.Except, other.Except, Glob.sameAs)
}

func (g Glob) isPlain() bool { return g.Pattern == "" && len(g.Except) == 0 }

// holds reports whether g surely matches all that lies at or below path.
func (g Glob) holds(path string) bool {
	return len(g.Except) == 0 && g.compile().match(path) != ""
}

func (s summary) hides(denied Glob) bool {
	return slices.ContainsFunc(s.Unreadable, func(outer Glob) bool {
		return outer.sameAs(denied) && !denied.isPlain() || outer.holds(denied.Root) && !slices.ContainsFunc(s.Reopened, func(open string) bool {
			return within(open, denied.Root) || within(denied.Root, open) && within(open, outer.Root)
		})
	})
}

// canWrite reports whether anything at or below path may be writable.
func (s summary) canWrite(path string) bool {
	roots := slices.Concat(s.Writable, s.Scratch)
	if slices.ContainsFunc(roots, func(root string) bool { return within(root, path) }) {
		return true
	}
	nearest := longestHolding(roots, path)
	return nearest != "" && !slices.ContainsFunc(slices.Concat(s.Unreadable, s.Unwritable), func(denied Glob) bool {
		return denied.holds(path) && (denied.Pattern != "" || within(denied.Root, nearest))
	})
}

// canReach reports whether the outer allowlist opens anything that denied names.
func (s summary) canReach(denied allowlist.Entry) bool {
	return s.Mode != ModePlan &&
		!slices.ContainsFunc(s.DeniedHosts, func(outer allowlist.Entry) bool {
			return (outer.Port == 0 || outer.Port == denied.Port) && (outer.Host == denied.Host || denied.Host != "*" && outer.MatchesNormal(denied.Host))
		}) &&
		slices.ContainsFunc(s.AllowedHosts, func(allowed allowlist.Entry) bool {
			return (allowed.Port == 0 || denied.Port == 0 || allowed.Port == denied.Port) &&
				(allowed.MatchesNormal(denied.Host) || denied.MatchesNormal(allowed.Host))
		})
}
