package toolcache

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// maxListSize bounds the lock files and settings that are read.
const maxListSize = 64 << 20

// A lender writes in one tool's private cache. Earlier commands could write
// there too, so it goes through an os.Root, which no symlink leads out of.
type lender struct {
	caches *Caches
	root   *os.Root
	// err is the first failure.
	err error
}

// lend runs fill in a tool's folder. A failure only costs downloads.
func (c *Caches) lend(tool string, fill func(*lender)) {
	root, err := c.openTool(tool)
	if err == nil {
		l := lender{caches: c, root: root}
		fill(&l)
		err = errors.Join(l.err, root.Close())
	}
	if err != nil {
		c.warn(fmt.Sprintf("cannot prepare %s: %v; `jail cache clean` starts it afresh", c.private(tool), err))
	}
}

func (c *Caches) openTool(tool string) (*os.Root, error) {
	if err := os.MkdirAll(c.policy.CacheDir(), 0o700); err != nil {
		return nil, err
	}
	all, err := os.OpenRoot(c.policy.CacheDir())
	if err != nil {
		return nil, err
	}
	defer all.Close()
	if err := all.MkdirAll(tool, 0o755); err != nil {
		return nil, err
	}
	return all.OpenRoot(tool)
}

// create makes name and its folder. Whatever is there already is kept.
func (l *lender) create(name string, create func() error) {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = l.root.MkdirAll(filepath.Dir(name), 0o755); err == nil {
			err = create()
		}
	}
	if l.err == nil && !errors.Is(err, fs.ErrExist) {
		l.err = err
	}
}

// link lends a file that its tool never changes.
func (l *lender) link(source, name string) {
	if exists(source) {
		l.create(name, func() error { return l.root.Symlink(source, name) })
	}
}

// copy lends a file that its tool may rewrite, unless ours is as recent.
func (l *lender) copy(source, name string) {
	theirs, err := os.Stat(source)
	if err != nil {
		return
	}
	if ours, err := l.root.Lstat(name); err == nil && !ours.ModTime().Before(theirs.ModTime()) {
		return
	}
	if file, err := l.caches.openReadable(source); err == nil {
		defer file.Close()
		l.write(name, file)
	}
}

// write replaces name in one step, since another run may be reading it.
func (l *lender) write(name string, content io.Reader) {
	scratch := name + "." + rand.Text()
	l.create(scratch, func() error {
		file, err := l.root.OpenFile(scratch, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		if err = errors.Join(err, file.Close()); err == nil {
			err = l.root.Rename(scratch, name)
		}
		if err != nil {
			_ = l.root.Remove(scratch)
		}
		return err
	})
}

// A method lends one file: it is link, copy or skip.
type method func(l *lender, source, name string)

func skip(*lender, string, string) {}

// mirror lends a tree file by file, so that the tool can add to every folder.
func (l *lender) mirror(source, name string, choose func(relative string) method) {
	if !exists(source) || !l.caches.isReadable(source) {
		return
	}
	_ = fs.WalkDir(os.DirFS(source), ".", func(relative string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			choose(relative)(l, filepath.Join(source, relative), filepath.Join(name, relative))
		}
		return l.err
	})
}

const stampName = ".jail-lent"

// stamp changes when one of the paths does.
func stamp(paths ...string) string {
	var text strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			text.WriteString(strconv.FormatInt(info.ModTime().UnixNano(), 36))
		}
		text.WriteByte(',')
	}
	return text.String()
}

// holds says that a file in the private cache has this content.
func (c *Caches) holds(name, content string) bool {
	have, err := readSmall(c.private(name))
	return err == nil && string(have) == content
}

// lendOnce skips fill if nothing has changed since it last succeeded.
func (l *lender) lendOnce(tool, state string, fill func()) {
	if l.caches.holds(filepath.Join(tool, stampName), state) {
		return
	}
	if fill(); l.err == nil {
		l.write(stampName, strings.NewReader(state))
	}
}

// lendNow is for a loan that can't wait. It opens no folder if nothing changed.
func (c *Caches) lendNow(tool, state string, fill func(*lender)) {
	if !c.holds(filepath.Join(tool, stampName), state) {
		c.lend(tool, func(l *lender) { l.lendOnce(tool, state, func() { fill(l) }) })
	}
}

func (c *Caches) isReadable(path string) bool { return c.policy.Read(c.policy.Resolve(path)).Allowed }

// openReadable opens a file only if the command could, since a copy of it
// will be the command's to read.
func (c *Caches) openReadable(path string) (*os.File, error) {
	if !c.isReadable(path) {
		return nil, fs.ErrPermission
	}
	return openRegular(path)
}

func openRegular(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A FIFO must not stop us.
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, fs.ErrInvalid
	}
	return file, nil
}

func readSmall(path string) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxListSize))
}

// lines returns a text file's trimmed lines, or none if it cannot be read.
func lines(path string) []string {
	content, _ := readSmall(path)
	var trimmed []string
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\xef\xbb\xbf"))) {
		trimmed = append(trimmed, string(bytes.TrimSpace(line)))
	}
	return trimmed
}
