package verdict

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// files judges the paths that a command names, and reports whether Edit rules
// allow all that it writes.
func (j *judge) files(c *guard.Command) (editable bool) {
	editable = true
	target := slices.IndexFunc(c.Files, func(file guard.File) bool { return file.Use == guard.Write })
	for _, file := range c.Files {
		if file.Use == guard.Write && j.isBelowAFile(file.Path, c.Files[target].Path) && len(c.Args) > 0 && c.Args[0] != "mkdir" {
			continue
		}
		if file.Use == guard.RemoveTree {
			j.wipe(c, file)
		}
		if file.Unless != "" {
			continue
		}
		for _, name := range j.candidates(file) {
			// A redirection is a file tool's work, so even a bare rule applies.
			bare := len(c.Args) == 0
			switch file.Use {
			case guard.Mention:
				if decision := j.policy.Read(name); decision.Ground == profiles.SecretStore && decision.Fix != "" {
					j.closed(decision, "names", name, profiles.Grants{Read: []string{name}})
				}
			case guard.Read:
				j.read(name, bare)
			default:
				if len(c.Args) > 0 && c.Args[0] == "mkdir" && len(j.made) < mostMade && !exists(name) {
					j.made = append(j.made, name)
				}
				editable = j.write(name, file.Use != guard.Write, bare) && editable
			}
		}
	}
	return editable
}

// isBelowAFile reports whether a path only counts if a target is a folder, which
// it is not: "cp .envrc copy" writes copy, and not copy/.envrc.
func (j *judge) isBelowAFile(name, target string) bool {
	if rest, ok := strings.CutPrefix(name, target+"/"); !ok || strings.Contains(rest, "/") || strings.HasSuffix(target, "/") {
		return false
	}
	info, err := os.Stat(target)
	return (err != nil || !info.IsDir()) && !slices.Contains(j.made, path.Clean(target))
}

// read judges reading a resolved path. With bare, rules for a whole tool count.
func (j *judge) read(name string, bare bool) {
	if decision := j.policy.Read(name); !decision.Allowed && decision.Ground != profiles.Unlisted {
		j.closed(decision, "reads", name, profiles.Grants{Read: []string{name}})
	}
	j.pathRules(profiles.ToolRead, "reads", name, bare)
}

// write judges changing a resolved path, and reports whether a rule allows it.
// A path that is merely outside the workspace is the sandbox's to refuse.
func (j *judge) write(name string, removes, bare bool) bool {
	decision := j.policy.Write(name)
	inPlanMode := j.policy.Mode() == profiles.ModePlan && decision.Anchor == ""
	if !decision.Allowed && decision.Ground != profiles.Unlisted && !inPlanMode && !j.isExcepted(decision, removes) {
		j.closed(decision, "changes", name, profiles.Grants{Write: []string{grantFor(name, decision)}})
	}
	return j.pathRules(profiles.ToolEdit, "changes", name, bare)
}

// isExcepted reports whether the sandbox lets a protected name through: when it
// is deleted below the workspace's top level, or lies in a folder that the script makes.
func (j *judge) isExcepted(decision profiles.Decision, removes bool) bool {
	parent := path.Dir(decision.Anchor)
	switch decision.Ground {
	case profiles.ProtectedTooling:
		return removes && parent != j.policy.Workspace() || !exists(parent) && slices.ContainsFunc(j.made, func(dir string) bool {
			return subtree.Within(dir, parent) || subtree.Within(parent, dir)
		})
	case profiles.ProtectedGit:
		return removes && !subtree.Within(decision.Anchor, path.Join(j.policy.Workspace(), ".git"))
	default:
		return false
	}
}

// grantFor is the path itself, unless folders would have to be made for it.
func grantFor(name string, decision profiles.Decision) string {
	for dir := path.Dir(name); decision.Anchor != "" && subtree.Within(dir, decision.Anchor) && !exists(dir); dir = path.Dir(dir) {
		name = dir
	}
	return name
}

// closed gives the reason for a path that the policy refuses.
func (j *judge) closed(decision profiles.Decision, verb, name string, grants profiles.Grants) {
	reason := Reason{Verdict: Deny, Rule: decision.Rule, Source: decision.Source, Message: "it " + verb + " " + name}
	if decision.Ground != profiles.Denied && decision.Fix != "" {
		reason.Verdict, reason.Needs, reason.Grants = Ask, PersonAlways, grants
	}
	j.add(reason)
}

// pathRules applies a tool's rules, and reports whether one allows the path.
func (j *judge) pathRules(tool, verb, name string, bare bool) (allowed bool) {
	rules := j.policy.Rules()
	for i := range rules {
		rule := &rules[i]
		covers := rule.Covers(tool) || tool == profiles.ToolEdit && rule.Tool == "Write" && rule.Specifier == ""
		switch {
		case !covers || rule.Parameter != "" || !rule.MatchesPath(name):
		case rule.Verdict == profiles.Allow:
			allowed = true
		case bare || rule.Specifier != "":
			j.byRule(rule, Verdict(rule.Verdict), "it "+verb+" "+name)
		}
	}
	return allowed
}

// pathRule returns the rule for one path, or "" if that would need escapes.
func pathRule(tool, name string) string {
	if strings.ContainsAny(name, "*?[]{}\\()\n") {
		return ""
	}
	return tool + "(/" + name + ")"
}
