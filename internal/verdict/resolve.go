package verdict

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// candidates returns the resolved paths that stand for a file.
func (j *judge) candidates(file guard.File) []string {
	switch file.Shape {
	case guard.Glob:
		names := j.expand(file.Path)
		for i, name := range names {
			names[i] = j.resolve(name, file.Use)
		}
		// A closed folder can't be listed from inside a sandbox.
		dir := file.Path[:strings.IndexAny(file.Path+"*", "*?[(")]
		return append(j.closedFolder(dir[:strings.LastIndexByte(dir, '/')+1], file.Use), names...)
	case guard.Below:
		return j.closedFolder(file.Path, file.Use)
	default:
		return []string{j.resolve(file.Path, file.Use)}
	}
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
	if isFreeOfLinks(name, j.policy.Workspace()) {
		return path.Clean(name)
	}
	return j.policy.Resolve(name)
}

// isFreeOfLinks is a shortcut for the usual path. It looks at nothing above the
// workspace, which is known to be free of them.
func isFreeOfLinks(name, workspace string) bool {
	if !strings.HasPrefix(name, "/") || strings.HasPrefix(name, "/dev") || strings.Contains(name, "/..") {
		return false
	}
	end := 0
	if subtree.Within(name, workspace) {
		end = len(workspace)
	}
	var target [1]byte
	for end < len(name)-1 {
		if next := strings.IndexByte(name[end+1:], '/'); next < 0 {
			end = len(name)
		} else {
			end += 1 + next
		}
		if _, err := syscall.Readlink(name[:end], target[:]); !errors.Is(err, syscall.EINVAL) {
			return errors.Is(err, syscall.ENOENT)
		}
	}
	return true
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
