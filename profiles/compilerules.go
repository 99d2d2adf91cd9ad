package profiles

import "strings"

// compileRules parses a layer's permission rules, and binds the sandbox to
// those about paths and domains.
func (c *compiler) compileRules(verdict Verdict, texts []string) {
	first := len(c.policy.rules)
	ground := Granted
	if verdict == Deny {
		ground = Denied
	}
	for _, text := range texts {
		// The layer has been checked.
		rule, _ := parseRule(text)
		rule.Verdict, rule.Source = verdict, c.layer.Source
		if rule.isPathRule() || rule.host.Kind != 0 {
			from := &origin{text, rule.Source, ground, verdict == Deny}
			switch {
			case rule.host.Kind != 0:
				c.policy.hosts.list(verdict).add(rule.host, from)
			case strings.HasPrefix(rule.Specifier, "!"):
				c.except(rule, c.policy.rules[first:])
				continue
			default:
				c.compilePathRule(&rule, from)
			}
		}
		c.policy.rules = append(c.policy.rules, rule)
	}
	for _, rule := range c.policy.rules[first:] {
		for _, g := range rule.paths {
			if verdict == Deny {
				c.deny(g, rule.Tool == ToolRead)
			}
		}
	}
}

func (c *compiler) compilePathRule(rule *Rule, from *origin) {
	for _, p := range c.rulePatterns(rule.Specifier, rule.Verdict != Allow) {
		if rule.Verdict != Allow {
			rule.paths = append(rule.paths, c.denyGlobs(p, from)...)
			continue
		}
		root, segments := c.grant(p, from, false)
		if root == nil {
			continue
		}
		rule.paths = append(rule.paths, newGlob(root.path, segments, from))
		if rule.Tool == ToolEdit {
			c.addWritable(p, from)
		} else if len(segments) == 0 {
			c.tree.mark(root).readable = true
		}
	}
}

// except takes a "!" pattern out of the relative rules before it in its list.
func (c *compiler) except(exception Rule, earlier []Rule) {
	if exception.Verdict == Allow {
		c.warn("%s: %s is ignored, because ! works only in deny and ask rules", exception.Source, exception.Text)
		return
	}
	const mostExceptions = 32
	for _, p := range c.rulePatterns(exception.Specifier[1:], true) {
		literal, segments := splitPattern(p.text)
		taken := newGlob(c.tree.find(p.from, literal).path, segments, nil)
		for _, rule := range earlier {
			if rule.Tool != exception.Tool || strings.HasPrefix(rule.Specifier, "/") || strings.HasPrefix(rule.Specifier, "~") {
				continue
			}
			contentOnly := strings.HasSuffix(rule.Specifier, "/**")
			for _, g := range rule.paths {
				// A path that the exception can't touch stays plain, for the kernel to hold.
				touched := taken.match(g.root) != "" ||
					(contentOnly || len(g.segments) > 0) && (within(g.root, taken.root) || within(taken.root, g.root))
				if touched && len(g.except) < mostExceptions {
					g.except, g.contentOnly = append(g.except, taken), contentOnly
				}
			}
		}
	}
}

// rulePatterns anchors a gitignore-style pattern. A restricting rule reaches
// further than an allow rule, wherever the two readings differ.
func (c *compiler) rulePatterns(text string, restricts bool) []pattern {
	dir := c.layer.dir
	switch {
	case strings.HasPrefix(text, "//"):
		return []pattern{{dir, text[1:]}}
	case strings.HasPrefix(text, "/"):
		patterns := []pattern{{c.layer.fileDir, text[1:]}}
		if restricts && dir != c.layer.fileDir {
			patterns = append(patterns, pattern{dir, text[1:]})
		}
		// One slash before a path that is plainly absolute is a common slip.
		if restricts && (c.policy.home != "/" && within(text, c.policy.home) || dir.path != "/" && within(text, dir.path)) {
			patterns = append(patterns, pattern{dir, text})
		}
		return patterns
	}
	name := strings.TrimSuffix(text, "/")
	if restricts {
		name = strings.TrimSuffix(name, "/**")
	}
	if !strings.Contains(name, "/") && name != "~" && name != "." && name != ".." {
		text = "**/" + text
	}
	if p, ok := c.pattern(dir, text); ok {
		return []pattern{p}
	}
	return nil
}
