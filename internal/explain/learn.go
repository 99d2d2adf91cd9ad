package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// Learn returns the smallest settings that would have allowed the denials.
// What no setting can allow, or none should without thought, is left out and
// gets a warning instead.
func Learn(policy *profiles.Policy, denials []sandbox.Denial) (settings profiles.Settings, warnings []string) {
	files, network := &settings.Sandbox.Filesystem, &settings.Sandbox.Network
	lists := map[string]*[]string{
		"--allow-write": &files.AllowWrite, "--allow-read": &files.AllowRead,
		"--allow-domain": &network.AllowedDomains, "--allow-unix-socket": &network.AllowUnixSockets,
		"--allow": &settings.Permissions.Allow,
	}
	warn := func(format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); !slices.Contains(warnings, warning) && len(warnings) < maxLines {
			warnings = append(warnings, warning)
		}
	}
	for _, denial := range denials {
		if IsProbe(denial) {
			continue
		}
		flag, value := splitFix(denial.Fix)
		port, portErr := strconv.ParseUint(value, 10, 16)
		switch danger := dangerOf(policy, denial); {
		case danger != "" && flag != "":
			warn("warning: left out %s, because %s; add it only if you trust the command", denial.Fix, danger)
		case flag == "--allow-write":
			path, note := writeGrant(policy, denial, value, denials)
			if files.AllowWrite = append(files.AllowWrite, path); note != "" {
				warn("%s", note)
			}
		case lists[flag] != nil:
			*lists[flag] = append(*lists[flag], value)
		case flag == "--allow-local-port" && portErr == nil:
			network.AllowLocalPorts = append(network.AllowLocalPorts, uint16(port))
		default:
			warn("warning: nothing is proposed for the %s %s (%s)", verb(denial.Kind), shorten(denial.Target, maxTarget), denial.Rule)
		}
	}
	for _, list := range lists {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	for _, list := range []*[]string{&files.AllowWrite, &files.AllowRead, &network.AllowUnixSockets} {
		*list = outermost(*list, policy.Home())
	}
	slices.Sort(network.AllowLocalPorts)
	network.AllowLocalPorts = slices.Compact(network.AllowLocalPorts)
	return settings, warnings
}

// dangerOf says why allowing a denial would give away more than it seems to.
func dangerOf(policy *profiles.Policy, denial sandbox.Denial) string {
	if !filepath.IsAbs(denial.Target) {
		return ""
	}
	var ground profiles.Ground
	switch denial.Kind {
	case sandbox.KindRead:
		ground = policy.Read(denial.Target).Ground
	case sandbox.KindWrite:
		decision := policy.Write(denial.Target)
		if ground = decision.Ground; decision.Allowed {
			return "it is a protected path" // Only a protection refuses what the rules allow.
		}
		if holds(denial.Target, policy.Home()) {
			return "it holds the whole home directory"
		}
	case sandbox.KindConnect:
		if power := SocketPower(denial.Target); power != "" {
			return "that socket lets a command " + power
		}
	default:
	}
	switch ground {
	case profiles.SecretStore:
		return "it is a secret store"
	case profiles.ProtectedFixed, profiles.ProtectedGit, profiles.ProtectedTooling:
		return "it is a protected path, from which code runs outside the sandbox"
	default:
		return ""
	}
}

// splitFix reads a fix that is one flag with one printable value.
func splitFix(fix string) (flag, value string) {
	if !isFlag(fix) {
		return "", ""
	}
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(fix)) {
		if err != nil {
			return "", ""
		}
		var text strings.Builder
		for _, part := range word.Parts {
			if literal, ok := part.(*syntax.Lit); ok {
				text.WriteString(strings.ReplaceAll(literal.Value, `\'`, "'"))
			} else if quoted, ok := part.(*syntax.SglQuoted); ok && !quoted.Dollar {
				text.WriteString(quoted.Value)
			} else {
				return "", ""
			}
		}
		words = append(words, text.String())
	}
	if len(words) != 2 {
		return "", ""
	}
	return words[0], words[1]
}

func holds(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// outermost drops each path that another holds, and writes home as ~.
func outermost(paths []string, home string) (kept []string) {
	for _, path := range paths {
		if slices.ContainsFunc(paths, func(other string) bool { return other != path && holds(other, path) }) {
			continue
		}
		if len(home) > 1 && holds(home, path) {
			path = "~" + path[len(home):]
		}
		kept = append(kept, path)
	}
	return kept
}
