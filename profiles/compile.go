package profiles

import (
	"cmp"
	"fmt"
	"strings"
)

// compileLayers turns the layers' paths, hosts and rules into what answers
// questions quickly.
func (l *loader) compileLayers() error {
	blocker := l.sourceOf(func(p *Permissions) Switch { return p.BlockReadsOutsideWorkingDirectories })
	locked := blocker.Source != "" && blocker.rank == rankManaged
	merged := &l.policy.merged.Permissions
	l.policy.rules = make([]Rule, 0, len(merged.Deny)+len(merged.Ask)+len(merged.Allow))
	// Each step takes every layer, so that the rules come out strictest first.
	for _, step := range [...]func(*compiler){
		(*compiler).compilePaths, (*compiler).compileHosts,
		func(c *compiler) { c.compileRules(Deny, c.layer.Settings.Permissions.Deny) },
		func(c *compiler) { c.compileRules(Ask, c.layer.Settings.Permissions.Ask) },
		func(c *compiler) { c.compileRules(Allow, c.layer.Settings.Permissions.Allow) },
	} {
		for i := range l.policy.layers {
			layer := &l.policy.layers[i]
			c := compiler{loader: l, layer: layer, confined: locked && layer.rank != rankManaged}
			if step(&c); c.err != nil {
				return fmt.Errorf("%s: %w", layer.Source, c.err)
			}
		}
	}
	if blocker.Source != "" {
		l.blockReads(&origin{"permissions.blockReadsOutsideWorkingDirectories", blocker.Source, Denied, locked})
	}
	if l.policy.Mode() == ModePlan {
		planner := l.sourceOf(func(p *Permissions) Switch { return p.DefaultMode == ModePlan })
		l.policy.paths.plan = &origin{"plan mode", planner.Source, Denied, true}
	}
	l.protectHookFiles()
	return l.resolveNamedFiles()
}

// A compiler compiles one layer, and keeps its first error.
type compiler struct {
	*loader
	layer *Layer
	// confined says that the administrator has closed all outside the workspace.
	confined bool
	err      error
}

// A pattern is a path as written, with the folder that it starts from.
type pattern struct {
	from *node
	text string
}

func (c *compiler) origin(flag, key, value string, ground Ground) *origin {
	if c.layer.Source == sourceFlags {
		key = flag
	}
	return &origin{key + " " + value, c.layer.Source, ground, ground == Denied}
}

func (c *compiler) pattern(dir *node, text string) (pattern, bool) {
	from, rest, err := c.start(dir, text)
	// With no home, a project's rule about one has nothing to cover.
	if c.layer.rank != rankProject {
		c.err = cmp.Or(c.err, err)
	}
	return pattern{from, rest}, err == nil
}

func (c *compiler) compilePaths() {
	settings := &c.layer.Settings
	files := &settings.Sandbox.Filesystem
	for _, list := range [...]struct {
		paths     []string
		flag, key string
		ground    Ground
		apply     func(*compiler, pattern, *origin)
	}{
		{files.AllowWrite, "--allow-write", "allowWrite", Granted, (*compiler).openForWriting},
		{settings.Permissions.AdditionalDirectories, "additionalDirectories", "additionalDirectories", Granted, (*compiler).addWritable},
		{files.AllowRead, "--allow-read", "allowRead", Granted, (*compiler).openForReading},
		{settings.Sandbox.Network.AllowUnixSockets, "--allow-unix-socket", "allowUnixSockets", Granted, (*compiler).allowSocket},
		{files.DenyWrite, "--deny-write", "denyWrite", Denied, (*compiler).denyWriting},
		{files.DenyRead, "--deny-read", "denyRead", Denied, (*compiler).denyReading},
	} {
		for _, text := range list.paths {
			if p, ok := c.pattern(c.layer.dir, text); ok {
				list.apply(c, p, c.origin(list.flag, list.key, text, list.ground))
			}
		}
	}
}

func (c *compiler) denyReading(p pattern, from *origin) {
	for _, g := range c.denyGlobs(p, from) {
		c.deny(g, true)
	}
}

func (c *compiler) denyWriting(p pattern, from *origin) {
	for _, g := range c.denyGlobs(p, from) {
		c.deny(g, false)
	}
}

// denyGlobs reads a pattern in each way that it could be meant: app/[id] is a
// glob, and also a common folder name.
func (c *compiler) denyGlobs(p pattern, from *origin) []*glob {
	literal, segments := splitPattern(p.text)
	root := c.tree.pin(p.from, literal)
	globs := []*glob{newGlob(root.path, segments, from)}
	if strings.ContainsAny(p.text, `[{\`) {
		if named := c.tree.find(p.from, strings.TrimSuffix(p.text, "/**")); !named.missing {
			globs = append(globs, newGlob(c.tree.pin(named, "").path, nil, from))
		}
	}
	// A name that is denied at any depth may be a symlink at the top.
	if len(segments) == 2 && segments[0] == anyDepth && !strings.ContainsAny(segments[1], globCharacters) {
		if c.tree.child(root, segments[1]).target != "" {
			globs = append(globs, newGlob(c.tree.pin(root, segments[1]).path, nil, from))
		}
	}
	return globs
}

func (c *compiler) deny(g *glob, reading bool) {
	paths := &c.policy.paths
	switch {
	case len(g.segments) == 0 && len(g.except) == 0:
		marks := c.tree.mark(c.tree.at(g.root))
		if reading {
			marks.denyRead = cmp.Or(marks.denyRead, g.origin)
		} else {
			marks.denyWrite = cmp.Or(marks.denyWrite, g.origin)
		}
	case reading:
		paths.denyRead.add(g)
	default:
		paths.denyWrite.add(g)
	}
}
