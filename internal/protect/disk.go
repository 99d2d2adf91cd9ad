package protect

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/fileid"
	"github.com/jail-sandbox/jail/internal/gitconfig"
	"github.com/jail-sandbox/jail/internal/subtree"
)

// A view is the disk as it will be after the change being judged. The zero
// value is the disk as it is.
type view struct {
	// What is now at from will be at to.
	from, to string
	// added will exist.
	added string
}

// source is where the thing that will be at path is now.
func (v view) source(path string) string {
	if subtree.Within(path, v.to) {
		return v.from + path[len(v.to):]
	}
	return path
}

// destination is where the thing that is now at path will be.
func (v view) destination(path string) string { return view{from: v.to, to: v.from}.source(path) }

// has takes what it cannot see to be there.
func (v view) has(path string) bool {
	if dir, name := split(v.added); len(path) > len(dir) && path[:len(dir)] == dir && strings.EqualFold(path[len(dir):], "/"+name) {
		return true
	}
	_, err := os.Lstat(v.source(path))
	return !isMissing(err)
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// maxSymlinks is the kernel's limit for one path.
const maxSymlinks = 40

// resolve follows target from dir as the kernel would, and past missing names.
// It also lists every name that it went through.
func (v view) resolve(dir, target string) (resolved string, way []string) {
	resolved = dir
	for followed := 0; target != "" && followed <= maxSymlinks; {
		if target[0] == '/' {
			resolved, target = "/", strings.TrimLeft(target, "/")
		}
		var name string
		name, target, _ = strings.Cut(target, "/")
		target = strings.TrimLeft(target, "/")
		next := filepath.Join(resolved, name)
		if name != ".." && name != "." {
			way = append(way, next)
		}
		if link, err := os.Readlink(v.source(next)); err == nil {
			followed++
			target = link + "/" + target
			continue
		}
		resolved = next
	}
	return resolved, way
}

// maxJudged is the size of the largest file whose content is judged.
const maxJudged = gitconfig.MaxSize

var errTooLarge = fmt.Errorf("larger than %d MiB", maxJudged>>20)

// readRegular does not wait for a FIFO.
func readRegular(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	content, err := io.ReadAll(io.LimitReader(file, maxJudged+1))
	if len(content) > maxJudged {
		return nil, errTooLarge
	}
	return content, err
}

// replace puts a fresh file at path, with the old one's mode and time, so that
// no descriptor, mapping or hard link that the command has can reach it.
func (j *Judge) replace(path string, content []byte) error {
	root, name, err := j.openRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	old, err := root.Lstat(name)
	if err != nil {
		return err
	}
	scratch := filepath.Join(filepath.Dir(name), ".jail-"+rand.Text())
	file, err := root.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	owner := fileid.OwnerOf(old)
	_ = file.Chown(owner.UID, owner.GID) // Only root can, and only root needs to.
	_, err = file.Write(content)
	err = errors.Join(err, file.Chmod(old.Mode().Perm()), file.Close(), root.Chtimes(scratch, old.ModTime(), old.ModTime()))
	if err == nil {
		err = root.Rename(scratch, name)
	}
	if err != nil {
		_ = root.Remove(scratch)
	}
	return err
}

// openRoot opens the writable tree that holds path, so that a symlink made by
// another run cannot lead our own writes out of it.
func (j *Judge) openRoot(path string) (root *os.Root, name string, err error) {
	dir, name := split(path)
	for _, tree := range j.files().Writable {
		if subtree.Within(dir, tree.Path) && tree.Path != "/" {
			dir, name = tree.Path, path[len(tree.Path)+1:]
			break
		}
	}
	root, err = os.OpenRoot(dir)
	return root, name, err
}

// list reads up to limit entries of a folder, or all of them if limit is -1.
func list(dir string, limit int) ([]fs.DirEntry, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}
