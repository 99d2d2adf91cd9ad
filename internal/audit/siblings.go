package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// previousSession is the log that a SessionLinked entry names, or "".
func previousSession(entry Entry) string {
	var detail struct {
		Session string `json:"previous_session"`
	}
	if json.Unmarshal(entry.Detail, &detail) != nil || CheckSession(detail.Session) != nil {
		return ""
	}
	return detail.Session
}

// resolveLinks looks for each linked hash among the log's siblings. It may be
// any of their entries, since a resumed session grows past its old tip.
func (r *Report) resolveLinks(dataDir string, others []string) error {
	project := projectOf(r.Path)
	for _, l := range r.links {
		if l.session != "" {
			if tip, err := tipOf(project.Path(l.session)); err == nil && tip.hash == l.hash {
				continue
			}
		}
		siblings, err := r.siblings(others)
		if err != nil {
			return err
		}
		candidates := siblings
		if r.toolkit {
			candidates = append(candidates, r.Path)
		} else if l.session != "" {
			candidates = slices.Insert(candidates, 0, project.Path(l.session))
		}
		switch found, err := project.accountsFor(l.hash, candidates); {
		case err != nil:
			return err
		case found:
		case len(siblings) == 0 && !project.liesIn(dataDir), !isHash(l.hash):
			r.Notes = append(r.Notes, fmt.Sprintf("line %d links to an earlier session that is not at hand, so the link was not checked", l.line))
		default:
			r.Fault = &Fault{l.line, l.unresolved()}
			return nil
		}
	}
	return nil
}

func (l link) unresolved() string {
	earlier := "the earlier session's log"
	if l.session != "" {
		earlier = "the log of " + l.session
	}
	return fmt.Sprintf("it links to %.16s, which no log beside it holds: %s was removed, cut short or rewritten", l.hash, earlier)
}

// siblings are the other logs in the folder, those named, and for the toolkit,
// whose users keep a folder for each session, its namesakes in the folders beside.
func (r *Report) siblings(others []string) ([]string, error) {
	paths, err := projectOf(r.Path).Logs()
	if err != nil {
		return nil, err
	}
	paths = append(paths, others...)
	if r.toolkit {
		parent := filepath.Join(filepath.Dir(r.Path), "..")
		folders, _ := os.ReadDir(parent) // it need not be ours to list
		for _, folder := range folders {
			paths = append(paths, filepath.Join(parent, folder.Name(), filepath.Base(r.Path)))
		}
	}
	self, err := os.Stat(r.Path)
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || os.SameFile(info, self)
	}), err
}

func (p Project) liesIn(dataDir string) bool {
	root, rootErr := os.Stat(rootIn(dataDir))
	parent, parentErr := os.Stat(filepath.Join(p.dir, ".."))
	return rootErr == nil && parentErr == nil && os.SameFile(root, parent)
}

// accountsFor reports whether hash was pruned, or is an entry's in one of paths.
func (p Project) accountsFor(hash string, paths []string) (bool, error) {
	pruned, err := p.findPruned(func(t tombstone) bool { return t.Tip == hash || slices.Contains(t.Linked, hash) })
	if pruned || err != nil {
		return pruned, err
	}
	for _, path := range paths {
		found := false
		err := eachLine(path, func(line []byte) bool {
			found = bytes.Contains(line, []byte(hash)) && hashOf(line) == hash
			return !found
		})
		if found || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return false, nil
}

// hashOf reads the hash member of a line, or of one line of an indented object.
func hashOf(line []byte) string {
	_, value, _ := bytes.Cut(line, []byte(`"hash":`))
	value = bytes.TrimPrefix(bytes.TrimLeft(value, " "), []byte(`"`))
	return string(value[:min(len(value), hashLength)])
}
