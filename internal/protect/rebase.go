package protect

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gitconfig"
)

// rebaseState holds, for each sequence file that the run touched, what it held
// before. git rebase --exec has to work inside the sandbox, so commands in these
// files are only taken out when the run ends.
type rebaseState map[string][]byte

func (j *Judge) watchSequence(path string) {
	if _, watched := j.rebases[path]; watched {
		return
	}
	// A file vouches for nothing if it can't be read, or is only now becoming git's.
	var content []byte
	if j.locate(path, view{}).role == sequence {
		content, _ = readRegular(path)
	}
	put(&j.rebases, path, content)
}

func (j *Judge) disarmRebases() {
	for _, path := range slices.Sorted(maps.Keys(j.rebases)) {
		dir, _ := split(path)
		if resolved, _ := (view{}).resolve("/", dir); resolved != dir {
			continue
		}
		removed, err := j.disarm(path)
		if err != nil {
			j.observer.Notice(fmt.Sprintf("%s may hold commands that git would run, and could not be checked: %v; read it before you continue, or abort the rebase",
				display.Escape(path), err))
		} else if removed != "" {
			j.observer.Notice(fmt.Sprintf("removed %s from %s, because git would run that outside the sandbox when the rebase or cherry-pick continues",
				display.Escape(removed), display.Escape(path)))
		}
	}
}

// disarm rewrites one file, and describes what it took out.
func (j *Judge) disarm(path string) (removed string, err error) {
	content, err := readRegular(path)
	if isMissing(err) || err == nil && bytes.Equal(content, j.rebases[path]) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var kept []byte
	switch _, name := split(path); strings.ToLower(name) {
	case "strategy":
		if strategy := strings.TrimRight(string(content), "\r\n"); !isBuiltInStrategy(strategy) {
			kept, removed = []byte("ort\n"), "a custom merge strategy"
		}
	case "opts":
		entries, err := gitconfig.Parse(content)
		if err != nil || slices.ContainsFunc(entries, namesProgram) {
			removed = "options that name a program or a file"
		}
	default:
		kept, removed = withoutNewExecs(content, j.rebases[path])
	}
	if removed == "" {
		return "", nil
	}
	return removed, j.replace(path, kept)
}

// isBuiltInStrategy is false for the names that make git run git-merge-NAME.
func isBuiltInStrategy(name string) bool {
	return slices.Contains([]string{"ort", "recursive", "resolve", "octopus", "ours", "subtree"}, name)
}

func namesProgram(e gitconfig.Entry) bool {
	return e.Section != "options" || e.Name == "strategy" && !isBuiltInStrategy(e.Value)
}

// withoutNewExecs keeps the commands that the user's own rebase had already.
func withoutNewExecs(todo, before []byte) (kept []byte, removed string) {
	var users set
	for line := range bytes.Lines(before) {
		users.add(strings.TrimSpace(string(line)))
	}
	count := 0
	for line := range bytes.Lines(todo) {
		text := strings.TrimSpace(string(line))
		if (strings.HasPrefix(text, "x") || strings.HasPrefix(text, "exec")) && !users[text] {
			count++
			continue
		}
		kept = append(kept, line...)
	}
	if count == 0 {
		return todo, ""
	}
	return kept, fmt.Sprintf("%d exec line(s)", count)
}
