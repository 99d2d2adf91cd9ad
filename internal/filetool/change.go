package filetool

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/fileid"
	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

// An edit is one call's changes, under the judge that a command's writes meet.
type edit struct {
	judge *protect.Judge
	// made lists the folders to take back if the edit fails, outermost first.
	made []string
}

type notices func(string)

func (notices) Denied(sandbox.Denial) {}

func (n notices) Notice(message string) {
	if n != nil {
		n(message)
	}
}

func (f Files) newEdit() *edit { return &edit{judge: protect.New(f.Policy, notices(f.Notice))} }

// Write makes a file hold content, and makes its folders if they are missing.
func (f Files) Write(path string, content []byte) (err error) {
	path = f.Policy.Resolve(path)
	defer describe(&err, "write", path)
	if err := f.checkPrivateTmp(path); err != nil {
		return err
	}
	e := f.newEdit()
	defer e.judge.Close()
	dir, err := e.makeFolders(filepath.Dir(path))
	if err == nil {
		defer dir.close()
		err = e.write(dir, path, content)
	}
	if err != nil {
		e.takeBack()
	}
	return err
}

// write works in place, as a command would. A scratch file beside the target
// could be swapped by a running command before it was renamed.
func (e *edit) write(dir folder, path string, content []byte) error {
	name := filepath.Base(path)
	change := protect.Change{Op: protect.Modify, Path: path, Links: 1}
	if _, err := dir.isFolder(name); errors.Is(err, fs.ErrNotExist) {
		change.Op = protect.Create
	}
	if err := e.rule(change, content); err != nil {
		return err
	}
	access := toModify
	if change.Op == protect.Create {
		access = toCreate
	}
	file, info, err := dir.openRegular(name, access)
	if err != nil {
		return err
	}
	if change.Links = fileid.Links(info); change.Links > 1 {
		err = e.rule(change, content)
	}
	if err == nil {
		err = fill(file, content)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		e.judge.Done(change)
	}
	return err
}

func fill(file *os.File, content []byte) error {
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.Truncate(int64(len(content)))
}

func (e *edit) rule(change protect.Change, content []byte) error {
	ruling := e.judge.Judge(change)
	if ruling.Stage {
		ruling.Denial = e.judge.Land(change.Path, content)
	}
	if ruling.Denial != nil {
		return &RefusedError{*ruling.Denial}
	}
	return nil
}

func (e *edit) makeFolders(path string) (folder, error) {
	dir, err := openFolder(path)
	if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return dir, err
	}
	parent, err := e.makeFolders(filepath.Dir(path))
	if err != nil {
		return parent, err
	}
	defer parent.close()
	change := protect.Change{Op: protect.Mkdir, Path: path, IsDir: true}
	if err := e.rule(change, nil); err != nil {
		return dir, err
	}
	if err := parent.mkdir(filepath.Base(path)); err == nil {
		e.judge.Done(change)
		e.made = append(e.made, path)
	} else if !errors.Is(err, fs.ErrExist) {
		return dir, err
	}
	return parent.enter(filepath.Base(path))
}

func (e *edit) takeBack() {
	for _, path := range slices.Backward(e.made) {
		if parent, err := openFolder(filepath.Dir(path)); err == nil {
			_ = parent.remove(filepath.Base(path), true) // Someone may have a use for it by now.
			parent.close()
		}
	}
}

// Delete removes a file, an empty folder or a symlink, never the link's target.
func (f Files) Delete(path string) (err error) {
	parent, name := filepath.Split(cmp.Or(strings.TrimRight(path, "/"), path))
	if name == "" || name == "." || name == ".." || path == "~" {
		path = f.Policy.Resolve(path)
	} else {
		path = filepath.Join(f.Policy.Resolve(parent), name)
	}
	defer describe(&err, "delete", path)
	if err := f.checkPrivateTmp(path); err != nil {
		return err
	}
	e := f.newEdit()
	defer e.judge.Close()
	// What may not be read may not be shown to exist.
	if err := f.mayRead(path); err != nil {
		return err
	}
	dir, err := openFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.close()
	change := protect.Change{Op: protect.Remove, Path: path}
	if change.IsDir, err = dir.isFolder(filepath.Base(path)); err != nil {
		return err
	}
	if err := e.rule(change, nil); err != nil {
		return err
	}
	if err := dir.remove(filepath.Base(path), change.IsDir); err != nil {
		return err
	}
	e.judge.Done(change)
	return nil
}
