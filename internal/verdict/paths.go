package verdict

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/profiles"
)

// files judges the paths that a command names, and reports whether Edit rules
// allow all that it writes.
func (j *judge) files(c *guard.Command) (editable bool) {
	editable = true
	for _, file := range c.Files {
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
				editable = j.write(name, file.Use != guard.Write, bare) && editable
			}
		}
	}
	return editable
}

// candidates returns the resolved paths that stand for a file.
func (j *judge) candidates(file guard.File) []string {
	switch {
	case file.Shape == guard.Glob:
		names := j.expand(file.Path)
		for i, name := range names {
			names[i] = j.resolve(name, file.Use)
		}
		// A closed folder can't be listed from inside a sandbox.
		dir := file.Path[:strings.IndexAny(file.Path+"*", "*?[(")]
		return append(j.closedFolder(dir[:strings.LastIndexByte(dir, '/')+1], file.Use), names...)
	case file.Shape == guard.Below:
		return j.closedFolder(file.Path, file.Use)
	}
	return []string{j.resolve(file.Path, file.Use)}
}

// closedFolder returns a folder if whatever lies in it is closed to a use.
func (j *judge) closedFolder(dir string, use guard.Use) []string {
	dir = j.resolve(dir, guard.Read)
	judge := j.policy.Write
	if use <= guard.Read {
		judge = j.policy.Read
	}
	if judge(path.Join(dir, "\x01")).Allowed {
		return nil
	}
	return []string{dir}
}

// resolve follows symlinks, except a last one that is itself removed.
func (j *judge) resolve(name string, use guard.Use) string {
	if dir, base := path.Split(name); use >= guard.Remove && base != "" && base != "." && base != ".." {
		return path.Join(j.resolve(dir, guard.Read), base)
	}
	resolved, ok := j.resolved[name]
	if !ok {
		if j.resolved == nil {
			j.resolved = map[string]string{}
		}
		resolved = j.policy.Resolve(name)
		j.resolved[name] = resolved
	}
	return resolved
}

// mostListed bounds the names that one verdict's globs try. The sandbox still
// refuses what lies beyond.
const mostListed = 4096

// expand matches a glob against the file system.
func (j *judge) expand(glob string) []string {
	matches := []string{""}
	for part := range strings.SplitSeq(strings.Trim(glob, "/"), "/") {
		var next []string
		for _, dir := range matches {
			if !strings.ContainsAny(part, "*?[") {
				next = append(next, dir+"/"+part)
				continue
			}
			for _, name := range j.list(dir + "/") {
				if matched, _ := path.Match(strings.ReplaceAll(part, "[!", "[^"), name); matched && (name[0] != '.' || part[0] == '.') {
					next = append(next, dir+"/"+name)
				}
			}
		}
		matches = next
	}
	return slices.DeleteFunc(matches, func(name string) bool { return !exists(name) })
}

// list names nothing in a folder that the command may not list itself.
func (j *judge) list(dir string) []string {
	if j.listed++; j.listed >= mostListed || !j.policy.Read(j.resolve(dir, guard.Read)).Allowed {
		return nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(mostListed - j.listed)
	j.listed += len(names)
	slices.Sort(names)
	return names
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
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
// is deleted below the workspace's top level, or lies in a folder yet to be made.
func (j *judge) isExcepted(decision profiles.Decision, removes bool) bool {
	parent := path.Dir(decision.Anchor)
	switch decision.Ground {
	case profiles.ProtectedTooling:
		return removes && parent != j.policy.Workspace() || !exists(parent)
	case profiles.ProtectedGit:
		return removes && !within(decision.Anchor, path.Join(j.policy.Workspace(), ".git"))
	default:
		return false
	}
}

// grantFor is the path itself, unless folders would have to be made for it.
func grantFor(name string, decision profiles.Decision) string {
	for dir := path.Dir(name); decision.Anchor != "" && within(dir, decision.Anchor) && !exists(dir); dir = path.Dir(dir) {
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

func within(name, dir string) bool {
	return strings.HasPrefix(name+"/", strings.TrimSuffix(dir, "/")+"/")
}

// wipe asks before the removal of a tree that can't be made again.
func (j *judge) wipe(c *guard.Command, file guard.File) {
	if file.Shape == guard.Below || file.Unless != "" && exists(file.Unless) {
		return
	}
	roots := []string{file.Path}
	if file.Shape == guard.Glob {
		roots = j.expand(file.Path)
		if dir, ok := emptiedBy(file.Path); ok {
			roots = append([]string{dir}, roots...)
		}
	}
	for _, root := range roots {
		if what := j.precious(j.resolve(root, file.Use)); what != "" {
			if file.Unless != "" {
				what += ", since the cd to " + file.Unless + " would fail"
			}
			j.danger(c, guard.Danger{Name: "wipe", Why: "deletes " + what})
			return
		}
	}
}

// emptiedBy returns the folder of a glob that matches nearly all in it.
func emptiedBy(glob string) (dir string, ok bool) {
	for dir = glob; ; ok = true {
		parent, last := path.Split(strings.TrimRight(dir, "/"))
		if last == "" || !strings.Contains(last, "*") || strings.Trim(last, "*?.[]!^") != "" {
			return dir, ok
		}
		dir = parent
	}
}

func (j *judge) precious(name string) string {
	workspace, home := j.policy.Workspace(), j.policy.Home()
	switch {
	case name == "/":
		return "everything"
	case home != "" && within(home, name):
		return "the home directory"
	case within(workspace, name):
		return "the whole workspace"
	case name == path.Join(workspace, ".git"):
		return "the repository and its history"
	case slices.Contains([]string{"/bin", "/boot", "/etc", "/home", "/lib", "/opt", "/root", "/sbin", "/usr", "/usr/bin", "/usr/lib", "/var", "/Users", "/System"}, name):
		return "a system folder"
	}
	return ""
}
