package snapshot

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/fileid"
)

// Conflicts names what undoing the changes would lose or be stopped by: paths
// edited since the run, and later additions to folders that have to go.
func (s *Snapshot) Conflicts(changes []Change) (names []string, err error) {
	now, err := openTree(s.workspace, toRead)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, now.close()) }()
	undone := make(map[string]bool, len(changes))
	for _, c := range changes {
		undone[c.Name] = true
	}
	for _, c := range changes {
		if c.EditedSince {
			names = append(names, c.Name)
		}
		if !c.Now.isDir() || c.Before.isDir() {
			continue
		}
		children, err := now.list(c.Name)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			if !undone[child] {
				names = append(names, child)
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

// Undo puts the given changes back, conflicts or not, except that it deletes no
// path that it was not given. If it fails, it can be run again.
func (s *Snapshot) Undo(changes []Change) (err error) {
	for _, c := range changes {
		if err := s.verify(c); err != nil {
			return err
		}
	}
	t, err := openTree(s.workspace, toWrite)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	for _, c := range slices.Backward(changes) {
		if c.Now.Exists && (!c.Before.Exists || c.Before.isDir() != c.Now.isDir()) {
			err = errors.Join(err, t.remove(c))
		}
	}
	for _, c := range changes {
		// A socket is nothing without the process that listened on it.
		if !c.Before.Exists || c.Before.Mode&fs.ModeSocket != 0 {
			continue
		}
		if failure := s.restore(t, c); failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot restore %s: %w", c.Name, failure))
		}
	}
	return err
}

// verify comes first, so that a damaged snapshot destroys nothing.
func (s *Snapshot) verify(c Change) error {
	digest := sha256.New()
	if _, err := io.Copy(digest, s.Original(c)); err != nil {
		return err
	}
	if c.Before.Digest != "" && c.Before.Digest != hex.EncodeToString(digest.Sum(nil)) {
		return fmt.Errorf("the snapshot's copy of %s is damaged; nothing was undone", c.Name)
	}
	return nil
}

func (t *tree) remove(c Change) error {
	if entered, err := t.enter(filepath.Dir(c.Name)); !entered {
		return err
	}
	err := t.root.Remove(c.Name)
	if errors.Is(err, fs.ErrExist) && !c.Before.Exists {
		return nil // The folder stays for the sake of what was added since.
	}
	if err == nil {
		delete(t.entered, c.Name)
		delete(t.unlocked, c.Name)
	}
	return err
}

// makeFolder also makes parents that were deleted after the run.
func (t *tree) makeFolder(dir string) error {
	if entered, err := t.enter(dir); entered || err != nil {
		return err
	}
	if err := t.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	return t.root.Mkdir(dir, 0o777)
}

func (s *Snapshot) restore(t *tree, c Change) error {
	if c.Before.isDir() {
		if err := t.makeFolder(c.Name); err != nil {
			return err
		}
		t.giveBack(c.Name, c.Before)
		t.unlocked[c.Name] = c.Before.Mode // set last, since it may forbid writing
		return nil
	}
	dir := filepath.Dir(c.Name)
	if err := t.makeFolder(dir); err != nil {
		return err
	}
	if c.Before.Shared != (fileid.ID{}) && c.Before.Shared == c.Now.Shared {
		// Writing in place restores the file under its other names too.
		if err := t.root.Chmod(c.Name, 0o600); err != nil {
			return err
		}
		return s.fill(t, c.Name, os.O_TRUNC, c)
	}
	scratch := filepath.Join(dir, ".jail-undo-"+rand.Text())
	err := s.recreate(t, scratch, c)
	if err == nil {
		err = t.root.Rename(scratch, c.Name)
	}
	if err != nil {
		_ = t.root.Remove(scratch)
	}
	return err
}

func (s *Snapshot) recreate(t *tree, name string, c Change) error {
	switch {
	case c.Before.isRegular():
		return s.fill(t, name, os.O_CREATE|os.O_EXCL, c)
	case c.Before.isSymlink():
		var target strings.Builder
		if _, err := io.Copy(&target, s.Original(c)); err != nil {
			return err
		}
		defer t.giveBack(name, c.Before)
		return t.root.Symlink(target.String(), name)
	case c.Before.Mode&fs.ModeNamedPipe != 0:
		if err := makeFIFO(filepath.Join(s.workspace, name)); err != nil {
			return err
		}
		t.giveBack(name, c.Before)
		return t.root.Chmod(name, c.Before.Mode)
	}
	return errors.New("a device cannot be made anew")
}

func (s *Snapshot) fill(t *tree, name string, flags int, c Change) error {
	file, err := t.root.OpenFile(name, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, s.Original(c))
	t.giveBack(name, c.Before)
	return errors.Join(err, file.Chmod(c.Before.Mode), file.Close(),
		t.root.Chtimes(name, c.Before.Modified, c.Before.Modified))
}

// giveBack restores the owner where the caller is allowed to.
func (t *tree) giveBack(name string, was State) {
	_ = t.root.Lchown(name, was.Owner.UID, was.Owner.GID)
}
