package protect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/gitconfig"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// configState is what the run has done to repositories, by git folder.
type configState struct {
	// fresh holds those that had no config before this run.
	fresh set
	// added names the remotes that this run added, which it may change again.
	added map[string][]string
	// former holds, by path, the config files that it deleted or unmade.
	former map[string][]gitconfig.Entry
}

func (j *Judge) configMayChange() bool { return j.files().GitConfig != profiles.GitConfigReadOnly }

func (j *Judge) admitConfig(w write, at place) Ruling {
	switch {
	case !j.configMayChange():
		return Ruling{Denial: deny(w.Path, `sandbox.filesystem.gitConfig is "readOnly"`, allowWrite(w.Path))}
	case w.hasContent:
		return Ruling{Denial: j.checkConfig(w, at)}
	case w.Op == Modify && !j.isOwnRepository(at):
		// A staged write can only fail unseen, and git itself never writes in place.
		return Ruling{Denial: at.refusal(w.Path)}
	}
	return Ruling{Stage: true}
}

func (j *Judge) checkConfig(w write, at place) *sandbox.Denial {
	refuse := func(err error) *sandbox.Denial {
		return deny(w.Path, fmt.Sprintf("git configuration is protected: %v", err), allowWrite(w.Path))
	}
	after, err := gitconfig.Parse(w.content)
	if err != nil {
		return refuse(err)
	}
	before, existed, err := j.configBefore(w, at)
	if err != nil {
		return refuse(fmt.Errorf("the present file cannot be read: %w", err))
	}
	_, name := split(w.Path)
	perWorktree := !strings.EqualFold(name, "config")
	isFirst := !existed && !perWorktree
	ctx := gitconfig.Context{
		NewRepository: isFirst || j.made[at.gitDir] || j.configs.fresh[at.gitDir],
		PerWorktree:   perWorktree,
		Worktree:      func(value string) bool { return j.isSubmoduleTree(at.gitDir, value, w.view) },
	}
	known := gitconfig.Remotes(withIncluded(before, at.gitDir, j.policy.Home()))
	if !ctx.NewRepository {
		ctx.SettledRemotes = without(known, j.configs.added[at.gitDir])
	}
	if err := gitconfig.CheckEdit(before, after, ctx); err != nil {
		return refuse(err)
	}
	if isFirst && !subtree.Within(at.gitDir, w.view.to) {
		j.configs.fresh.add(at.gitDir)
	}
	if added := without(gitconfig.Remotes(after), known); len(added) > 0 && !ctx.NewRepository {
		put(&j.configs.added, at.gitDir, append(j.configs.added[at.gitDir], added...))
	}
	return nil
}

// configBefore is what an edit starts from. A file that the run deleted still
// counts, unless the whole git folder has been made anew.
func (j *Judge) configBefore(w write, at place) (entries []gitconfig.Entry, existed bool, err error) {
	if j.locate(w.Path, view{}).role == config && !subtree.Within(at.gitDir, w.view.to) {
		if entries, err = readConfig(w.Path); !isMissing(err) {
			return entries, true, err
		}
	}
	if j.made[at.gitDir] {
		return nil, false, nil
	}
	entries, existed = j.configs.former[w.Path]
	return entries, existed, nil
}

func readConfig(path string) ([]gitconfig.Entry, error) {
	content, err := readRegular(path)
	if err != nil {
		return nil, err
	}
	return gitconfig.Parse(content)
}

func (j *Judge) rememberConfig(path, gitDir string) {
	if j.made[gitDir] || j.configs.fresh[gitDir] {
		return
	}
	if entries, err := readConfig(path); err == nil {
		put(&j.configs.former, path, entries)
	}
}

// rememberRepository notes the config of a bare repository that is about to
// stop being one, and so to lose its protection.
func (j *Judge) rememberRepository(leaving string) {
	if dir, name := split(leaving); oneOf(name, completingNames[:]...) != "" && j.locate(dir+"/config", view{}).role == config {
		j.rememberConfig(dir+"/config", dir)
	}
}

// maxIncludes bounds the files read for one config.
const maxIncludes = 32

// withIncluded adds the entries of every file that entries include, whatever
// the condition.
func withIncluded(entries []gitconfig.Entry, dir, home string) []gitconfig.Entry {
	all := slices.Clone(entries)
	for _, file := range includedFiles(entries, dir, home) {
		more, _ := readConfig(file) // git passes over a missing file too.
		all = append(all, more...)
	}
	return all
}

func includedFiles(entries []gitconfig.Entry, dir, home string) []string {
	var files []string
	collect := func(entries []gitconfig.Entry, dir string) {
		for _, e := range entries {
			if (e.Section == "include" || e.Section == "includeif") && e.Name == "path" && e.Value != "" && len(files) < maxIncludes {
				files = append(files, configPath(e.Value, dir, home))
			}
		}
	}
	collect(entries, dir)
	for next := 0; next < len(files); next++ { //nolint:intrange // The list grows.
		more, _ := readConfig(files[next])
		collect(more, filepath.Dir(files[next]))
	}
	return files
}

// configPath makes a path from a config file absolute.
func configPath(value, dir, home string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return home + "/" + rest
	}
	if filepath.IsAbs(value) {
		return value
	}
	return dir + "/" + value
}

// isSubmoduleTree accepts a core.worktree that makes git check files out only
// where the command could write them itself.
func (j *Judge) isSubmoduleTree(gitDir, value string, v view) bool {
	if !strings.HasPrefix(value, "../") || filepath.Clean(value) != value || !hasComponent(gitDir, "modules") || !j.isSlot(gitDir, v) {
		return false
	}
	tree, _ := v.resolve(gitDir, value)
	if tree != filepath.Join(gitDir, value) || subtree.Within(gitDir, tree) || insideDotGit(tree) || j.locate(tree+"/_", v).role != noRole {
		return false
	}
	decision := j.policy.Write(tree + "/_")
	writable := decision.Allowed || decision.Ground == profiles.ProtectedTooling && j.isOwnTooling(decision.Anchor, v)
	return writable && !j.policy.Pinned(tree)
}

func without(names, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(dropped, name) })
}
