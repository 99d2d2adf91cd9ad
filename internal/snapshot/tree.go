package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/fileid"
)

// A tree is the workspace, reached without following any symlink: the command
// may have left one where a folder was.
type tree struct {
	root *os.Root
	// need is the owner's permissions that folders must have for the work at
	// hand, and unlocked holds the real modes of those that lacked them.
	need     fs.FileMode
	unlocked map[string]fs.FileMode
	// entered remembers real folders, unless the command is still running.
	entered map[string]bool
}

const (
	whileRunning fs.FileMode = 0
	toRead       fs.FileMode = 0o500
	toWrite      fs.FileMode = 0o700
)

func openTree(workspace string, need fs.FileMode) (*tree, error) {
	root, err := os.OpenRoot(workspace + "/.") // The dot fails on a FIFO, which would block.
	if err != nil {
		return nil, err
	}
	return &tree{root: root, need: need, unlocked: map[string]fs.FileMode{}, entered: map[string]bool{}}, nil
}

// lstat returns nil if name is missing, or if a parent is not a real folder.
func (t *tree) lstat(name string) (fs.FileInfo, error) {
	if name != "." {
		if entered, err := t.enter(filepath.Dir(name)); !entered {
			return nil, err
		}
	}
	info, err := t.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, nil
	}
	return info, err
}

// enter says whether dir is a real folder, and makes it usable if so.
func (t *tree) enter(dir string) (bool, error) {
	if t.entered[dir] {
		return true, nil
	}
	info, err := t.lstat(dir)
	if info == nil || !info.IsDir() {
		return false, err
	}
	if t.need != whileRunning {
		t.entered[dir] = true
	}
	if info.Mode()&t.need != t.need && t.root.Chmod(dir, info.Mode()|t.need) == nil {
		t.unlocked[dir] = info.Mode()
	}
	return true, nil
}

// close gives the folders that enter opened their own modes back.
func (t *tree) close() error {
	var err error
	for _, dir := range deepestFirst(t.unlocked) {
		err = errors.Join(err, t.root.Chmod(dir, t.unlocked[dir]))
	}
	return errors.Join(err, t.root.Close())
}

func deepestFirst(folders map[string]fs.FileMode) []string {
	return slices.SortedFunc(maps.Keys(folders), func(a, b string) int { return parentsFirst(b, a) })
}

// parentsFirst orders names so that a folder comes before all that it holds.
func parentsFirst(a, b string) int {
	return strings.Compare(filepath.Join("/", a), filepath.Join("/", b))
}

// observe gives the state of name, and copies its content to sink.
func (t *tree) observe(name string, sink io.Writer) (State, error) {
	info, err := t.lstat(name)
	if info == nil {
		return State{}, err
	}
	state := State{Exists: true, Mode: info.Mode(), Modified: info.ModTime(), Owner: fileid.OwnerOf(info)}
	if state.isRegular() && fileid.Links(info) > 1 {
		state.Shared = fileid.Of(info)
	}
	if mode, ok := t.unlocked[name]; ok {
		state.Mode = mode
	}
	digest := sha256.New()
	switch both := io.MultiWriter(digest, sink); {
	case state.isSymlink():
		var target string
		if target, err = t.root.Readlink(name); err == nil {
			_, err = io.WriteString(both, target)
		}
	case state.isRegular():
		err = t.copyOut(name, state.Mode, both)
	default:
		return state, nil
	}
	state.Digest = hex.EncodeToString(digest.Sum(nil))
	return state, err
}

func (t *tree) copyOut(name string, mode fs.FileMode, sink io.Writer) error {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK // a FIFO may have taken the name
	file, err := t.root.OpenFile(name, flags, 0)
	if errors.Is(err, fs.ErrPermission) && t.root.Chmod(name, mode|0o400) == nil {
		file, err = t.root.OpenFile(name, flags, 0)
		err = errors.Join(err, t.root.Chmod(name, mode))
	}
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(sink, file)
	return err
}

// list names what dir holds, which is nothing unless it is a real folder.
func (t *tree) list(dir string) ([]string, error) {
	if entered, err := t.enter(dir); !entered {
		return nil, err
	}
	file, err := t.root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	names, err := file.Readdirnames(-1)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names, err
}

// walk visits name and everything below it, parents first.
func (t *tree) walk(name string, visit func(name string) error) error {
	if err := visit(name); err != nil {
		return err
	}
	children, err := t.list(name)
	for _, child := range children {
		if err := t.walk(child, visit); err != nil {
			return err
		}
	}
	return err
}
