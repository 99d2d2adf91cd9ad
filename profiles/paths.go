package profiles

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
)

type pathRules struct {
	tree                            *tree
	denyRead, denyWrite, allowWrite globSet
	// outside explains a write that no rule allows.
	outside *origin
	// blocked is set if reads outside the working folders are, and plan in plan mode.
	blocked, plan *origin
}

// A hit is a rule that matched, and the part of the path that it matched.
type hit struct {
	origin *origin
	anchor string
}

func (h hit) or(other hit) hit {
	if h.origin != nil {
		return h
	}
	return other
}

func (o *origin) decision(allowed bool, anchor string) Decision {
	return Decision{Allowed: allowed, Rule: o.rule, Source: o.source, Ground: o.ground, Anchor: anchor}
}

// refuse names the flag that would allow path, if one can.
func (h hit) refuse(flag, path string) Decision {
	decision := h.origin.decision(false, h.anchor)
	if !h.origin.final {
		decision.Fix = display.ShellQuote(flag, escapeGlob(path))
	}
	return decision
}

func isDevice(path string) bool {
	if !strings.HasPrefix(path, "/dev/") {
		return false
	}
	for _, device := range devices {
		if within(path, device) {
			return true
		}
	}
	return false
}

// Read judges reading or listing a path, which must be absolute, clean and free
// of symlinks; see [Policy.Resolve]. It makes no system call, and allocates
// nothing when the answer is yes.
func (p *Policy) Read(path string) Decision {
	path = filepath.ToSlash(path)
	refusal, reason := p.judgeRead(path)
	if refusal.origin != nil {
		return refusal.refuse("--allow-read", path)
	}
	return reason.decision(true, "")
}

// judgeRead returns either a refusal or the reason for a yes.
func (p *Policy) judgeRead(path string) (refusal hit, reason *origin) {
	if isDevice(path) {
		return hit{}, &originDevice
	}
	r := &p.paths
	s := r.standing(path)
	refusal = s.denyRead.or(r.denyRead.match(path)).or(s.hidden)
	if refusal.origin == nil && s.writable == nil && s.reader == nil {
		if within(path, "/dev") {
			refusal = hit{&originOtherDevice, "/dev"}
		} else if r.blocked != nil && !s.readable && r.allowWrite.match(path).origin == nil {
			refusal.origin = r.blocked
		}
	}
	switch {
	case refusal.origin == nil:
		return hit{}, cmp.Or(s.reader, &originReadable)
	case refusal.yieldsTo(p.grants.read, path) != "":
		return hit{}, &originApproval
	}
	return refusal, nil
}

// Write judges creating, changing or removing a path, given as for
// [Policy.Read]. A refusal on the ground [ProtectedGit] or [ProtectedTooling]
// has exceptions that depend on the run, such as git's inert keys, which the
// sandbox applies on top. A yes has an Anchor only where a protected path was
// opened by name.
func (p *Policy) Write(path string) Decision {
	path = filepath.ToSlash(path)
	answer := p.judgeWrite(path)
	if !answer.allowed {
		return answer.refuse("--allow-write", answer.narrowestFix(path))
	}
	return answer.origin.decision(true, answer.anchor)
}

type writeAnswer struct {
	hit
	allowed, guarded bool
}

func (p *Policy) judgeWrite(path string) writeAnswer {
	if isDevice(path) {
		return writeAnswer{hit: hit{origin: &originDevice}, allowed: true}
	}
	r := &p.paths
	s := r.standing(path)
	if denied := s.denyRead.or(s.denyWrite).or(r.denyRead.match(path)).or(r.denyWrite.match(path)); denied.origin != nil {
		return writeAnswer{hit: denied}
	}
	scratch := s.area == areaTemp || s.area == areaCache
	if r.plan != nil && !scratch {
		return writeAnswer{hit: hit{origin: r.plan}}
	}
	if s.protected.origin != nil && s.protected.origin.final {
		return writeAnswer{hit: s.protected}
	}
	for _, fixed := range [...]hit{s.sealed, s.protected} {
		if fixed.origin == nil {
			continue
		}
		if s.opened = fixed.yieldsTo(p.grants.write, path); s.opened == "" {
			return writeAnswer{hit: fixed}
		}
	}
	if granted := longestHolding(p.grants.write, path); len(granted) > s.floor && !scratch {
		s.writable, s.area, s.floor = &originApproval, areaGuarded, len(granted)
	}
	if s.writable == nil && !s.reserved {
		s.writable, s.area, s.floor = r.allowWrite.match(path).origin, areaGuarded, 0
	}
	switch {
	case s.writable == nil:
		return writeAnswer{hit: hit{origin: r.outside}}
	case scratch:
		return writeAnswer{hit: hit{origin: s.writable}, allowed: true}
	}
	builtIn := s.writable.source == sourceBuiltIn
	named, opened := protectedName(path, s.floor, s.gitDir, builtIn)
	if named.origin != nil {
		return writeAnswer{hit: named}
	}
	if opened && !builtIn {
		s.opened = path[:s.floor]
	}
	return writeAnswer{hit{s.writable, s.opened}, true, true}
}

// narrowestFix opens one file of a secret store, but the whole of a protected
// folder, which may have to be made first.
func (h hit) narrowestFix(path string) string {
	if h.origin.ground == SecretStore || h.anchor == "" {
		return path
	}
	return h.anchor
}

// yieldsTo returns the grant that overrules a refusal of path. It must name the
// refused file or folder, or something in it: approving ~ doesn't open ~/.ssh.
func (h hit) yieldsTo(grants []string, path string) string {
	if granted := longestHolding(grants, path); !h.origin.final && len(granted) >= len(h.anchor) {
		return granted
	}
	return ""
}

func longestHolding(dirs []string, path string) (longest string) {
	for _, dir := range dirs {
		if len(dir) > len(longest) && within(path, dir) {
			longest = dir
		}
	}
	return longest
}

// UnixSocket judges connecting to a socket that the run did not make itself.
func (p *Policy) UnixSocket(path string) Decision {
	path = filepath.ToSlash(path)
	s := p.paths.standing(path)
	refusal := s.denyRead.or(p.paths.denyRead.match(path)).or(hit{origin: p.paths.plan})
	switch {
	case refusal.origin != nil:
	case s.hidden.origin != nil && s.hidden.origin.final:
		refusal = s.hidden
	case s.socket == nil:
		refusal.origin = &originNoSocket
	default:
		return s.socket.decision(true, "")
	}
	return refusal.refuse("--allow-unix-socket", path)
}

// Pinned reports whether renaming, removing or replacing a path would move or
// redirect the workspace, the home directory, a writable root, a secret store,
// or a denied or protected path, whether that exists or not.
func (p *Policy) Pinned(path string) bool {
	n := p.paths.tree.nodes[fold(filepath.ToSlash(path))]
	return path == "/" || n != nil && n.pinned
}

// Resolve returns a path as [Policy.Read] and [Policy.Write] want it. The path
// may start with ~, is relative to the workspace, and need not exist. Unlike
// them, Resolve looks at the file system.
func (p *Policy) Resolve(path string) string {
	if p.home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = p.home + "/" + path[1:]
	} else if !filepath.IsAbs(path) {
		path = p.workspace + "/" + path
	}
	// These lead to the caller's own descriptors, not the command's.
	if clean := filepath.Clean(path); isDevice(clean) && !strings.Contains(path, "..") && strings.Count(clean, "/") <= 3 &&
		(strings.Count(clean, "/") == 2 || !strings.HasPrefix(clean, "/dev/std")) {
		return clean
	}
	return newTree(0).find(nil, path).path
}
