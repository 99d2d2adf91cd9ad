package profiles

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/credential"
)

// Environment returns what a command inherits of environ: all but credentials
// and handles to the host's services, changed by the env settings. Remove beats
// keep, and nothing keeps the source of a secret.
func (p *Policy) Environment(environ []string) []string {
	env := &p.merged.Sandbox.Env
	secretNames, secretValues := p.secretVariables(environ)
	inherited := make([]string, 0, len(environ)+len(env.Set))
	for _, entry := range environ {
		name, value, ok := strings.Cut(entry, "=")
		_, replaced := env.Set[name]
		switch {
		case !ok || replaced:
		case !slices.Contains(secretNames, name) && !containsAny(value, secretValues) && !matchesAny(env.Remove, name) &&
			(matchesAny(env.Keep, name) || !isSensitive(name, value)):
			inherited = append(inherited, entry)
		case strings.HasPrefix(name, "GIT_CONFIG_VALUE_") || strings.HasPrefix(name, "GIT_CONFIG_KEY_"):
			inherited = append(inherited, gitConfigStandIn(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env.Set)) {
		inherited = append(inherited, name+"="+env.Set[name])
	}
	return inherited
}

// gitConfigStandIn fills the gap in a numbered series, at which git would stop.
func gitConfigStandIn(name string) string {
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return name + "=jail.removed"
	}
	return name + "="
}

func isSensitive(name, value string) bool {
	switch name {
	case "PATH", "HOME", "PWD", "OLDPWD", "TMPDIR":
		return false
	}
	return credential.IsHandle(name) || credential.IsName(name) && !isSetting(value) || credential.IsValue(value)
}

// isSetting spares switches such as USE_TOKEN=1, whose value can't be a secret.
func isSetting(value string) bool {
	return value == "0" || value == "1" || strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// secretVariables returns the variables that secrets come from, and their
// values, which may have been copied under other names.
func (p *Policy) secretVariables(environ []string) (names, values []string) {
	const shortestDistinct = 8
	references := []string{p.merged.AutoMode.Key}
	for _, secret := range p.merged.Secrets {
		names = append(names, secret.Name)
		references = append(references, secret.From)
	}
	for _, reference := range references {
		name, ok := strings.CutPrefix(reference, "env:")
		if !ok {
			continue
		}
		names = append(names, name)
		for _, entry := range environ {
			if value, ok := strings.CutPrefix(entry, name+"="); ok && len(value) >= shortestDistinct {
				values = append(values, value)
			}
		}
	}
	return names, values
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// npm puts registry URLs into names, and * must span their slashes.
		matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return matched || pattern == name
	})
}
