package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

const (
	maxLines = 20
	// maxTarget bounds a name that the command chose. A flag is never cut
	// short, since it would then allow something else; a longer one is left out.
	maxTarget = 300
	maxFix    = 1000
	maxNamed  = 5
)

type group struct {
	sandbox.Denial
	others int
}

// Lines explains denials, one line for those that share a rule and a fix.
// Dropped counts further ones that were not kept.
func Lines(denials []sandbox.Denial, dropped int) []string {
	var groups []group
	for _, denial := range denials {
		i := slices.IndexFunc(groups, func(g group) bool {
			return g.Kind == denial.Kind && g.Rule == denial.Rule && g.Fix == denial.Fix && isFlag(g.Fix)
		})
		if i < 0 {
			groups = append(groups, group{Denial: denial})
		} else {
			groups[i].others++
		}
	}
	var lines []string
	shown := map[sandbox.Kind]bool{}
	for _, g := range groups {
		// The first of each kind always gets its line.
		if len(lines) >= maxLines && shown[g.Kind] {
			dropped += 1 + g.others
			continue
		}
		shown[g.Kind] = true
		lines = append(lines, g.line())
	}
	if dropped > 0 {
		lines = append(lines, fmt.Sprintf("blocked %d more; 'jail log --decision deny' lists up to %d of each kind", dropped, maxPerKind))
	}
	return lines
}

func (g group) line() string {
	line := "blocked " + verb(g.Kind) + " " + shorten(g.Target, maxTarget)
	if g.others > 0 {
		line += fmt.Sprintf(" and %d more", g.others)
	}
	if g.Rule != "" {
		line += " (" + shorten(g.Rule, maxTarget) + ")"
	}
	switch {
	case g.Fix == "" || len(g.Fix) > maxFix:
	case isFlag(g.Fix):
		line += "; allow it with " + g.Fix
	default:
		line += "; " + g.Fix
	}
	return display.Escape(line)
}

func isFlag(fix string) bool { return strings.HasPrefix(fix, "--") }

func verb(kind sandbox.Kind) string {
	switch kind {
	case sandbox.KindRead:
		return "read of"
	case sandbox.KindWrite:
		return "write to"
	case sandbox.KindConnect:
		return "connection to"
	case sandbox.KindSyscall:
		return "system call"
	default:
		return string(kind)
	}
}

// shorten keeps both ends, which say the most about a path.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+"…"+text[len(text)-limit/2:], "")
}

// Leftovers says which background processes had to be ended, or gives "".
func Leftovers(names []string) string {
	if len(names) == 0 {
		return ""
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	if len(distinct) > maxNamed {
		distinct = append(distinct[:maxNamed], "…")
	}
	count := "1 background process"
	if len(names) > 1 {
		count = fmt.Sprintf("%d background processes", len(names))
	}
	return display.Escape(fmt.Sprintf("ended %s left by the command (%s); nothing outlives a run", count, strings.Join(distinct, ", ")))
}
