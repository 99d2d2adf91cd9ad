package protect

import (
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/fileid"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// hardLinkState knows names of the files that have several.
type hardLinkState struct {
	// names may be out of date, so each is checked before it is counted.
	names map[fileid.ID]set
	known set
	// scanned holds the trees that have been searched.
	scanned set
}

func (h *hardLinkState) note(paths ...string) {
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() && fileid.Links(info) > 1 {
			names := h.names[fileid.Of(info)]
			names.add(path)
			put(&h.names, fileid.Of(info), names)
			h.known.add(path)
		}
	}
}

func (h *hardLinkState) moved(c Change) {
	if c.IsDir {
		h.scanned = nil
	} else if h.known[c.From] {
		h.note(c.Path)
	}
}

func (h *hardLinkState) namesOf(id fileid.ID) (names []string) {
	for path := range h.names[id] {
		if info, err := os.Lstat(path); err == nil && fileid.Of(info) == id {
			names = append(names, path)
		}
	}
	return names
}

// link allows a second name only where either could be written freely.
func (j *Judge) link(c Change) Ruling {
	if read := j.policy.Read(c.From); !read.Allowed {
		return Ruling{Denial: refusal(c.From, read)}
	}
	if decision := j.policy.Write(c.From); !decision.Allowed && decision.Ground == profiles.Unlisted {
		return Ruling{Denial: refusal(c.From, decision), Routine: syscall.EXDEV}
	}
	if denial := j.checkFree(c.From); denial != nil {
		return Ruling{Denial: denial}
	}
	w := write{Change: Change{Op: Create, Path: c.Path}}
	if target, err := os.Readlink(c.From); err == nil {
		w.Op, w.Target = Symlink, target
	}
	ruling := j.arrive(w)
	if ruling.Stage || ruling.Denial == nil && j.locate(c.Path, view{}).role == sequence {
		return Ruling{Denial: deny(c.Path, "a file that is judged by its content may not be a hard link", "copy it instead")}
	}
	return ruling
}

// checkFree refuses unless anything at all may be written to path.
func (j *Judge) checkFree(path string) *sandbox.Denial {
	ruling := j.admit(write{Change: Change{Op: Modify, Path: path}})
	if at := j.locate(path, view{}); ruling.Denial == nil && at.role == sequence {
		return at.refusal(path)
	}
	if ruling.Stage {
		return deny(path, "this file is judged by its content, so it may have no other name", "copy it instead")
	}
	return ruling.Denial
}

// checkOtherNames lets a file change only if all its names are found in
// writable trees and are free. That needs no list of what is protected: a name
// that is not found may be anything.
func (j *Judge) checkOtherNames(c Change) *sandbox.Denial {
	info, err := os.Lstat(c.Path)
	if err != nil {
		return unseen(c.Path, err)
	}
	if c.Op == Metadata && (!c.Chmod || info.Mode().Perm() == c.Mode.Perm()) {
		return nil // git and build tools touch linked files all the time.
	}
	const fix = "replace the file by a copy of itself"
	names := j.findNames(c.Path, info)
	for _, name := range names {
		if name == c.Path {
			continue
		}
		j.surveyAround(name)
		if denial := j.checkFree(name); denial != nil {
			return deny(c.Path, "a hard link to "+display.Escape(name)+": "+denial.Rule, fix)
		}
	}
	if uint64(len(names)) < fileid.Links(info) {
		return deny(c.Path, "a hard link to a file outside the writable folders", fix)
	}
	return nil
}

// findNames searches ever farther from path until it has them all.
func (j *Judge) findNames(path string, info fs.FileInfo) []string {
	h, id := &j.hardLinks, fileid.Of(info)
	h.note(path)
	dir, _ := split(path)
	trees := []string{dir, j.policy.Workspace(), j.policy.CacheDir()}
	for _, root := range j.files().Writable {
		trees = append(trees, root.Path)
	}
	for _, tree := range trees {
		if names := h.namesOf(id); uint64(len(names)) >= fileid.Links(info) {
			return names
		}
		if !h.scanned[tree] {
			h.scanned.add(tree)
			h.scan(tree)
		}
	}
	names := h.namesOf(id)
	slices.Sort(names)
	return names
}

// maxScanned bounds the search of one tree, as temp can hold anything.
const maxScanned = 500_000

func (h *hardLinkState) scan(tree string) {
	seen := 0
	for queue := []string{tree}; len(queue) > 0 && seen < maxScanned; queue = queue[1:] {
		entries, _ := list(queue[0], -1) // A name that is missed counts against the write.
		seen += len(entries)
		for _, entry := range entries {
			if path := queue[0] + "/" + entry.Name(); !entry.IsDir() {
				h.note(path)
			} else if !h.scanned[path] {
				queue = append(queue, path)
			}
		}
	}
}
