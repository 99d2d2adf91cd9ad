package protect

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// surveyState knows the files that are protected under another name: targets of
// protected symlinks, and what a nested repository's config names.
//
// Finding them all would cost every run a scan of the workspace. So a write has
// its own folder and those above it surveyed, and the first one also the
// shallowest folders of the workspace, up to a fixed amount of work.
type surveyState struct {
	folders      set
	shallowsDone bool
	// blind says that something could not be read, and may be later.
	blind bool
	// targets maps a file or folder to what leads to it, and ways likewise each
	// name that is passed on the way.
	targets, ways map[string]origin
}

// An origin is the protected file that makes another one protected.
type origin struct {
	path string
	// anchored says that it belongs to the top level, where nothing may be deleted.
	anchored bool
}

const (
	shallowFolders = 64
	// mostEntries is how many entries of one folder, or of one protected tree,
	// are listed.
	mostEntries = 1024
	// anticipationLifetime keeps the first write from relying on a stale survey.
	anticipationLifetime = 50 * time.Millisecond
)

// Anticipate begins the first write's survey while the command is still starting.
func (j *Judge) Anticipate() {
	j.anticipated = make(chan time.Time, 1)
	go func() {
		j.surveyShallows()
		j.anticipated <- time.Now()
	}()
}

func (j *Judge) awaitAnticipated() {
	if j.anticipated == nil {
		return
	}
	if time.Since(<-j.anticipated) > anticipationLifetime {
		j.survey = surveyState{}
	}
	j.anticipated = nil
}

func (j *Judge) surveyAround(path string) {
	j.awaitAnticipated()
	dir, _ := split(path)
	if j.survey.folders[dir] || j.made[dir] {
		return
	}
	workspace := j.policy.Workspace()
	if !j.survey.shallowsDone && subtree.Within(dir, workspace) && !insideDotGit(dir[len(workspace):]) {
		j.surveyShallows()
	} else if j.survey.folders == nil {
		j.surveyFolder(workspace)
	}
	for above := dir; !j.survey.folders[above] && above != "/"; above, _ = split(above) {
		j.surveyFolder(above)
	}
}

// surveyShallows goes down from the workspace one level at a time.
func (j *Judge) surveyShallows() {
	j.survey.shallowsDone = true
	level := j.surveyFolder(j.policy.Workspace())
	for budget := shallowFolders - 1; len(level) > 0 && budget > 0; {
		level = level[:min(len(level), budget)]
		budget -= len(level)
		level = slices.DeleteFunc(level, j.skipsSurvey)
		var below []string
		for i, found := range glanceAtAll(level) {
			below = append(below, j.surveyEntries(level[i], found)...)
		}
		level = below
	}
}

func (j *Judge) skipsSurvey(dir string) bool {
	return j.made[dir] || insideDotGit(strings.TrimPrefix(dir, j.policy.Workspace())) || !j.isGuarded(dir)
}

// surveyFolder looks at one folder's entries, and returns its ordinary folders.
func (j *Judge) surveyFolder(dir string) (subfolders []string) {
	if j.skipsSurvey(dir) {
		j.survey.folders.add(dir)
		return nil
	}
	return j.surveyEntries(dir, glanceAt(dir))
}

func (j *Judge) surveyEntries(dir string, found glance) (subfolders []string) {
	j.survey.folders.add(dir)
	for _, e := range j.completed(dir, found) {
		switch _, name := split(e.path); {
		case isDotGit(name):
			j.surveySymlink(e.path)
			j.surveyRepository(dir)
		case e.kind == fs.ModeSymlink:
			j.surveySymlink(e.path)
		case !e.kind.IsDir() || oneOf(name, j.files().DependencyFolders...) != "":
		case j.policy.Write(e.path).Allowed:
			subfolders = append(subfolders, e.path)
			for _, tail := range j.namesThrough(e.path) {
				j.surveySymlink(e.path + tail)
			}
		case j.policy.Write(dir).Allowed:
			j.surveyProtected(e.path, j.originAt(e.path))
		}
	}
	return subfolders
}

// completed asks for each protected name where a glance could not list them all.
func (j *Judge) completed(dir string, g glance) []entry {
	found := g.entries
	if isMissing(g.err) || g.err == nil && !g.cutShort {
		return found
	}
	j.noteBlindness(g.err)
	for _, name := range j.files().ProtectedNames {
		first, _, _ := strings.Cut(name, "/")
		if info, err := os.Lstat(dir + "/" + first); err == nil {
			found = append(found, entry{dir + "/" + first, info.Mode().Type()})
		}
	}
	return found
}

func (j *Judge) noteBlindness(err error) {
	j.survey.blind = j.survey.blind || errors.Is(err, fs.ErrPermission)
}

func (j *Judge) originAt(path string) origin {
	if decision := j.policy.Write(path); decision.Ground == profiles.ProtectedTooling {
		return origin{path, j.isTopLevel(j.holder(decision.Anchor))}
	}
	if at := j.locate(path, view{}); at.role != noRole {
		return origin{path, j.isAnchoredGitDir(at.gitDir)}
	}
	return origin{path, true}
}

// surveySymlink protects what a symlink leads to, if its own name is protected.
func (j *Judge) surveySymlink(link string) {
	target, err := os.Readlink(link)
	if err != nil {
		return
	}
	dir, name := split(link)
	if isDotGit(name) {
		j.protectWay(dir, name, j.originAt(link)) // What it leads to is a repository by its shape.
		return
	}
	if j.isProtectedName(link) {
		j.protectTarget(dir, target, j.originAt(link))
	}
	for _, tail := range j.namesThrough(link) {
		if j.isProtectedName(link + tail) {
			j.protectTarget(dir, name+tail, origin{link, j.originAt(link + tail).anchored})
		}
	}
}

func (j *Judge) isProtectedName(path string) bool {
	decision := j.policy.Write(path)
	switch decision.Ground {
	case profiles.ProtectedTooling:
		return !j.isOwnTooling(decision.Anchor, view{})
	case profiles.ProtectedFixed:
		return true
	default:
		at := j.locate(path, view{})
		return (at.role == hooks || at.role == hook || at.role == config) && !j.isOpened(path, at.anchor)
	}
}

// surveyProtected follows the symlinks in a protected tree.
func (j *Judge) surveyProtected(tree string, from origin) {
	budget := mostEntries
	for queue := []string{tree}; len(queue) > 0 && budget > 0; queue = queue[1:] {
		entries, err := list(queue[0], budget)
		j.noteBlindness(err)
		budget -= len(entries)
		for _, e := range entries {
			path := queue[0] + "/" + e.Name()
			if e.IsDir() && oneOf(e.Name(), j.files().DependencyFolders...) == "" {
				queue = append(queue, path)
			} else if e.Type() == fs.ModeSymlink && !strings.HasSuffix(path, ".sample") {
				j.protectTarget(queue[0], e.Name(), origin{path, from.anchored})
			}
		}
	}
}

// surveyRepository follows the hooks and config of a working tree's repository.
func (j *Judge) surveyRepository(worktree string) {
	gitDir := gitDirOf(worktree)
	if gitDir == "" || j.made[gitDir] {
		return
	}
	if common, err := readRegular(gitDir + "/commondir"); err == nil {
		gitDir, _ = view{}.resolve(gitDir, strings.TrimSpace(string(common)))
	}
	j.surveySymlink(gitDir + "/config")
	j.surveySymlink(gitDir + "/hooks")
	if j.isProtectedName(gitDir + "/hooks") {
		j.surveyProtected(gitDir+"/hooks", j.originAt(gitDir+"/hooks"))
	}
	from := origin{gitDir + "/config", worktree == j.policy.Workspace()}
	for _, target := range j.configTargets(gitDir, worktree) {
		j.protectTarget("/", target, from)
	}
}

// configTargets lists the files that a repository's config includes, and the
// folder that it takes hooks from. The paths are absolute but not resolved.
func (j *Judge) configTargets(gitDir, worktree string) []string {
	entries, err := readConfig(gitDir + "/config")
	j.noteBlindness(err)
	targets := includedFiles(entries, gitDir, j.policy.Home())
	for _, e := range withIncluded(entries, gitDir, j.policy.Home()) {
		if e.Key() == "core.hookspath" && e.Value != "" {
			targets = append(targets, configPath(e.Value, worktree, j.policy.Home()))
		}
	}
	return targets
}
