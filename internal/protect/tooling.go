package protect

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// toolingState serves the exceptions for agent, editor and shell files.
type toolingState struct {
	// vacated holds the protected files and folders that the run deleted from or
	// moved away, and former what each file held. They may come back only as they
	// were: otherwise deleting the parent folder would be a way to edit them.
	vacated set
	former  map[string]fingerprint
	// written holds the protected names that appeared in the run's own folders.
	written set
}

type fingerprint struct {
	isSymlink bool
	digest    [sha256.Size]byte
}

// holder is the folder to which a protected name belongs: for a/.cargo/config
// that is a, not a/.cargo.
func (j *Judge) holder(anchor string) string {
	holder, _ := split(anchor)
	for _, name := range j.files().ProtectedNames {
		if rest, ok := cutName(anchor, name); ok && len(rest) < len(holder) {
			holder = rest
		}
	}
	return holder
}

// cutName removes the last components of path if they are name, in any case.
func cutName(path, name string) (string, bool) {
	rest := path
	for range strings.Count(name, "/") + 1 {
		rest, _ = split(rest)
	}
	return rest, len(rest) < len(path) && strings.EqualFold(strings.TrimPrefix(path[len(rest):], "/"), name)
}

// namesThrough lists what a protected name of several components would add to
// path: "/config" if path ends in .cargo.
func (j *Judge) namesThrough(path string) (tails []string) {
	_, last := split(path)
	for _, lead := range j.leadingNames() {
		if !strings.EqualFold(last, lead.last) {
			continue
		}
		if _, ok := cutName(path, lead.head); ok {
			tails = append(tails, lead.tail)
		}
	}
	return tails
}

// A leadingName is a protected name, cut at a slash. Last ends its head.
type leadingName struct{ head, last, tail string }

func (j *Judge) leadingNames() []leadingName {
	if j.leading != nil {
		return j.leading
	}
	for _, name := range j.files().ProtectedNames {
		for at := range len(name) {
			if name[at] == '/' {
				j.leading = append(j.leading, leadingName{name[:at], name[strings.LastIndexByte(name[:at], '/')+1 : at], name[at:]})
			}
		}
	}
	return j.leading
}

// asLeadingName gives a symlink the protection of the names that it redirects.
func (j *Judge) asLeadingName(path string, decision profiles.Decision) profiles.Decision {
	if decision.Allowed {
		for _, tail := range j.namesThrough(path) {
			if below := j.policy.Write(path + tail); below.Ground == profiles.ProtectedTooling {
				return below
			}
		}
	}
	return decision
}

// isOwnTooling says that a protected name lies in a folder that the run made.
func (j *Judge) isOwnTooling(anchor string, v view) bool {
	holder := j.holder(anchor)
	return j.made[v.source(holder)] && !j.isTopLevel(holder)
}

func (j *Judge) admitTooling(w write, decision profiles.Decision) Ruling {
	if !j.isOwnTooling(decision.Anchor, w.view) {
		return Ruling{Denial: refusal(w.Path, decision)}
	}
	if j.tooling.vacated[decision.Anchor] {
		return j.admitReturn(w, decision)
	}
	j.tooling.written.add(decision.Anchor)
	return Ruling{}
}

// admitReturn lets a deleted protected file come back unchanged.
func (j *Judge) admitReturn(w write, decision profiles.Decision) Ruling {
	former, existed := j.tooling.former[w.Path]
	isFile := w.Op == Create || w.Op == Modify
	switch {
	case w.Op == Mkdir || w.Op == Metadata:
		return Ruling{}
	case existed && isFile && !w.hasContent:
		return Ruling{Stage: true}
	case existed && isFile && former == fingerprint{digest: sha256.Sum256(w.content)}:
		return Ruling{}
	case existed && w.Op == Symlink && former == fingerprint{true, sha256.Sum256([]byte(w.Target))}:
		return Ruling{}
	}
	return Ruling{Denial: deny(w.Path, decision.Rule+", which this run removed and may put back only unchanged", decision.Fix)}
}

// rememberTooling notes a protected file that is about to go.
func (j *Judge) rememberTooling(path string, decision profiles.Decision) {
	if j.isOwnTooling(decision.Anchor, view{}) {
		return
	}
	j.tooling.vacated.add(decision.Anchor)
	if target, err := os.Readlink(path); err == nil {
		put(&j.tooling.former, path, fingerprint{true, sha256.Sum256([]byte(target))})
	} else if content, err := readRegular(path); err == nil {
		put(&j.tooling.former, path, fingerprint{digest: sha256.Sum256(content)})
	}
}

// vacatedBelow names a protected path below dir that the run has removed, if any.
func (j *Judge) vacatedBelow(dir string) string {
	for path := range j.tooling.vacated {
		if path != dir && subtree.Within(path, dir) {
			return path
		}
	}
	for path := range j.configs.former {
		if subtree.Within(path, dir) && !hasComponent(dir, j.files().DependencyFolders...) {
			return path
		}
	}
	return ""
}

const maxAnnounced = 5

func (j *Judge) announceTooling() {
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(j.tooling.written)), func(path string) bool { return !(view{}).has(path) })
	if len(left) == 0 {
		return
	}
	names := display.Escape(strings.Join(left[:min(len(left), maxAnnounced)], ", "))
	if more := len(left) - maxAnnounced; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	j.observer.Notice("a folder made by this run holds agent, editor or shell configuration, which can run code; read it before you open that folder: " + names)
}
