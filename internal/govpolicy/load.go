package govpolicy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	apiVersion   = "governance.toolkit/v1"
	maxFileBytes = 1 << 20
)

// A Source is a policy file. One that is not trusted can only tighten.
type Source struct {
	Path    string
	Trusted bool
}

// Load reads policy files, given strongest first. known says which fields an
// action can have; a rule that tests another gets a warning.
func Load(sources []Source, known func(field string) bool) (*Set, error) {
	set := &Set{Thresholds: defaultThresholds()}
	var trusted, untrusted []override
	for _, source := range sources {
		text, err := readBounded(source.Path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		p := parser{path: source.Path, set: set, known: known}
		overrides := p.parse(text)
		if p.err != nil {
			return nil, p.err
		}
		if source.Trusted {
			trusted = append(overrides, trusted...)
		} else {
			untrusted = append(untrusted, overrides...)
		}
	}
	return set, set.override(trusted, untrusted)
}

func readBounded(path string) ([]byte, error) {
	// Opening a FIFO would wait for ever.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s: a policy must be a regular file of at most 1 MiB", path)
	}
	return os.ReadFile(path)
}

// A parser reads one file, and keeps the first error.
type parser struct {
	path  string
	set   *Set
	known func(string) bool
	err   error
}

type mapping map[string]yaml.Node

func (p *parser) place(node yaml.Node) string { return p.path + ":" + strconv.Itoa(max(node.Line, 1)) }

func (p *parser) fail(node yaml.Node, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s: %s", p.place(node), fmt.Sprintf(format, args...))
	}
}

// decode reads a node into target, which it leaves alone if the node is absent.
func decode[T any](p *parser, node yaml.Node, what, want string, target *T) {
	if node.IsZero() {
		return
	}
	if err := node.Decode(target); err != nil {
		if _, twice, ok := strings.Cut(err.Error(), "mapping key "); ok {
			p.fail(node, "%s: key %s", what, twice)
		}
		p.fail(node, "%s must be %s", what, want)
	}
}

func (p *parser) text(m mapping, key string) (text string) {
	decode(p, m[key], key, "a string", &text)
	return strings.TrimSpace(text)
}

func (p *parser) mapping(node yaml.Node, what string, keys ...string) (m mapping) {
	decode(p, node, what, "a mapping of keys to values", &m)
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if keys != nil && !slices.Contains(keys, key) {
			p.set.Warnings = append(p.set.Warnings,
				fmt.Sprintf("%s: unknown key %q is ignored; the keys here are %s", p.place(m[key]), key, strings.Join(keys, ", ")))
		}
	}
	return m
}

// likelyCause names what copying and pasting does to YAML, which the parser's
// own errors do not.
func likelyCause(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the Markdown fence on line %d", i+1)
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("; indent line %d with spaces, not tabs", i+1)
		case strings.Contains(line, ":\u00a0"):
			return fmt.Sprintf("; replace the no-break space on line %d with a plain one", i+1)
		}
	}
	return ""
}

func (p *parser) parse(text []byte) []override {
	var root, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&root); err != nil {
		if !errors.Is(err, io.EOF) {
			p.err = fmt.Errorf("%s: %w%s", p.path, err, likelyCause(text))
		}
		return nil
	}
	if err := decoder.Decode(&extra); !errors.Is(err, io.EOF) && (err != nil || extra.Content[0].ShortTag() != "!!null") {
		p.fail(extra, "a second YAML document would go unread; put all rules in one")
	}
	top := p.mapping(root, "the policy", "apiVersion", "name", "version", "description", "scope", "default_action", "rules", "jail")
	if version := p.text(top, "apiVersion"); version != "" && !strings.EqualFold(version, apiVersion) {
		p.fail(top["apiVersion"], "apiVersion must be %s", apiVersion)
	}
	var nodes []yaml.Node
	decode(p, top["rules"], "rules", "a list", &nodes)
	// As in the toolkit, rules with no default_action are an allowlist.
	f := &file{path: p.path, defaultDeny: len(nodes) > 0}
	if p.text(top, "default_action") != "" {
		f.defaultDeny = p.effect(top, "default_action") != Allow
	}
	for _, node := range nodes {
		if r, enabled := p.rule(node); enabled {
			f.rules = append(f.rules, r)
		}
	}
	slices.SortStableFunc(f.rules, func(a, b rule) int { return cmp.Compare(b.priority, a.priority) })
	p.warnOfForeignFields(f)
	p.set.files = append(p.set.files, f)
	return p.overrides(top["jail"])
}

func (p *parser) rule(node yaml.Node) (r rule, enabled bool) {
	m := p.mapping(node, "a rule", "name", "description", "condition", "action", "priority", "enabled", "approvers", "limit")
	r = rule{name: p.text(m, "name"), description: p.text(m, "description"), effect: p.effect(m, "action")}
	source := p.text(m, "condition")
	if r.name == "" || source == "" {
		p.fail(node, "a rule needs a name and a condition")
	}
	var err error
	if r.condition, err = parseCondition(source); err != nil {
		p.fail(m["condition"], "condition of rule %q: %v", r.name, err)
	}
	if r.effect == RateLimit {
		if r.rate, err = parseRate(p.text(m, "limit")); err != nil {
			p.fail(node, "limit of rule %q: %v", r.name, err)
		}
	}
	enabled = true
	decode(p, m["enabled"], "enabled", "true or false", &enabled)
	decode(p, m["priority"], "priority", "a whole number", &r.priority)
	decode(p, m["approvers"], "approvers", "a list of strings", &r.approvers)
	return r, enabled
}

func (p *parser) effect(m mapping, key string) Effect {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	name := cmp.Or(p.text(m, key), string(Deny))
	for _, effect := range []Effect{Allow, Warn, Log, Deny, RequireApproval, RateLimit} {
		if plain(name) == plain(string(effect)) {
			return effect
		}
	}
	p.fail(m[key], "%s is %q; use allow, warn, log, deny, require_approval or rate_limit", key, name)
	return Deny
}

func parseRate(text string) (Rate, error) {
	count, unit, _ := strings.Cut(text, "/")
	rate := Rate{Text: text}
	switch strings.ToLower(strings.TrimSpace(unit)) {
	case "second", "sec", "s":
		rate.Window = time.Second
	case "minute", "min", "m":
		rate.Window = time.Minute
	case "hour", "hr", "h":
		rate.Window = time.Hour
	case "day", "d":
		rate.Window = 24 * time.Hour
	}
	var err error
	if rate.Calls, err = strconv.Atoi(strings.TrimSpace(count)); err != nil || rate.Calls < 1 || rate.Window == 0 {
		return Rate{}, fmt.Errorf("%q is not a rate; write N/second, N/minute, N/hour or N/day, with N from 1", text)
	}
	return rate, nil
}

// warnOfForeignFields catches a mistyped field. It is no error, because a file
// shared with other tools tests their fields too.
func (p *parser) warnOfForeignFields(f *file) {
	var foreign []string
	for _, r := range f.rules {
		foreign = append(foreign, slices.DeleteFunc(r.condition.fields(), p.known)...)
	}
	if slices.Sort(foreign); len(foreign) > 0 {
		p.set.Warnings = append(p.set.Warnings, fmt.Sprintf("%s: no action has the field %s, so only != can match it",
			p.path, strings.Join(slices.Compact(foreign), " or ")))
	}
}
