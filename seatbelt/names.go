package seatbelt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// protectNames closes the protected names in a tree that has just been opened.
func (p *profile) protectNames(files *profiles.FileRules, root string) {
	var inGitDir, tooling, leading []string
	for _, name := range files.ProtectedNames {
		if inside, ok := strings.CutPrefix(name, ".git/"); ok {
			inGitDir = append(inGitDir, globExpression(inside, wide))
		} else if name != ".git" {
			tooling = append(tooling, globExpression(name, wide))
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				leading = append(leading, globExpression(dir, wide))
			}
		}
	}
	slices.Sort(leading)
	p.protectTooling(root, tooling, files.DependencyFolders)
	// A link in place of a name's folder would redirect the name.
	for _, folder := range p.oneOf(anchored(root)+anyFolders, slices.Compact(leading), "$") {
		p.rule(deny, "file-write-create", all(folder, "(vnode-type SYMLINK)"))
	}
	p.protectGit(root, "/"+anyCase(".git"), inGitDir)
	for _, dir := range files.GitDirs {
		if subtree.Within(dir, root) || subtree.Within(root, dir) {
			p.protectGit(root, anchored(dir), inGitDir)
		}
	}
}

func (p *profile) protectTooling(root string, names, dependencyFolders []string) {
	if len(names) == 0 {
		return
	}
	below := anchored(root) + anyFolders
	protected := anyOf(p.oneOf(below, names, orBelow)...)
	if len(dependencyFolders) == 0 {
		p.rule(deny, writeOperations, protected)
		return
	}
	var folders []string
	for _, folder := range dependencyFolders {
		folders = append(folders, "/"+quote(folder))
	}
	dependency := anyFolders + alternatives(folders)
	p.rule(deny, writeOperations, all(protected, not(p.regex(anchored(root)+dependency+"/"))))
	// A dependency folder inside a protected one is no exception.
	p.rule(deny, writeOperations, p.oneOf(below, names, dependency+orBelow)...)
}

// protectGit closes the named files of each git folder that gitDir matches.
// The expressions start at the git folder, which may lie above root.
func (p *profile) protectGit(root, gitDir string, names []string) {
	nested := "/" + alternatives([]string{anyCase("modules"), anyCase("worktrees")})
	owner := gitDir + "(" + nested + "(/[^/]+)+)?"
	// A root that is itself such a file was opened on purpose.
	if len(names) == 0 || regexp.MustCompile(owner+alternatives(names)+orBelow).MatchString(kernelPath(root)) {
		return
	}
	p.rule(deny, writeOperations, all(p.subpath(root), anyOf(p.oneOf(owner, names, orBelow)...)))
	// What git takes for its folder can't be made, moved, or pointed elsewhere.
	itself := p.regex(gitDir + "(" + nested + "(/[^/]+)?)?$")
	p.rule(deny, nameOperations, all(p.subpath(root), itself))
	p.rule(deny, writeOperations, all(p.subpath(root), itself, not(isDirectory)))
}
