// Package filetool reads and changes files for an agent from outside the
// sandbox, within what the sandbox would allow.
//
// A path is resolved once and judged. That very path is then opened one name at
// a time with no symlink followed, so a link that appears meanwhile is an error
// and never a detour.
package filetool

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/subtree"
	"github.com/jail-sandbox/jail/profiles"
)

// Files gives access under one policy. Its paths are as for [profiles.Policy.Resolve].
type Files struct {
	Policy *profiles.Policy
	// Notice hears of an exception to a protection that was used.
	Notice func(string)
}

// A RefusedError is the policy's no.
type RefusedError struct{ sandbox.Denial }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("blocked %s of %s (%s)", e.Kind, display.ShellQuote(e.Target), e.Rule)
}

var (
	errIsFolder   = errors.New("it is a folder")
	errNotRegular = errors.New("it is not a regular file")
	errChanged    = errors.New("a symlink on the way loops, or has just appeared")
	errKernelFile = errors.New("outside the sandbox, such a file describes jail itself; use a command")
	errPrivateTmp = errors.New("with sandbox.filesystem.privateTmp, each command has a /tmp of its own")
)

// Read returns up to limit bytes of a file from offset, and the file's size.
func (f Files) Read(path string, offset, limit int64) (content []byte, size int64, err error) {
	path = f.Policy.Resolve(path)
	defer describe(&err, "read", path)
	if err := f.mayRead(path); err != nil {
		return nil, 0, err
	}
	dir, err := openFolder(filepath.Dir(path))
	if err != nil {
		return nil, 0, err
	}
	defer dir.close()
	file, info, err := dir.openRegular(filepath.Base(path), toRead)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	content, err = io.ReadAll(io.NewSectionReader(file, offset, limit))
	return content, info.Size(), err
}

// List returns up to limit entries of a folder by name, and whether it has more.
func (f Files) List(path string, limit int) (entries []fs.DirEntry, more bool, err error) {
	path = f.Policy.Resolve(path)
	defer describe(&err, "list", path)
	if err := f.mayRead(path); err != nil {
		return nil, false, err
	}
	dir, err := openFolder(path)
	if err != nil {
		return nil, false, err
	}
	defer dir.close()
	if entries, err = dir.entries(limit + 1); err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries[:min(limit, len(entries))], len(entries) > limit, nil
}

func (f Files) mayRead(path string) error {
	if decision := f.Policy.Read(path); !decision.Allowed {
		return &RefusedError{sandbox.Denial{Kind: sandbox.KindRead, Target: path, Rule: decision.Rule, Fix: decision.Fix}}
	}
	return f.checkPrivateTmp(path)
}

// checkPrivateTmp keeps the host's /tmp as far away as it is from a command.
func (f Files) checkPrivateTmp(path string) error {
	if !*f.Policy.Settings().Sandbox.Filesystem.PrivateTmp || !subtree.Within(path, f.Policy.Resolve("/tmp")) || subtree.Within(path, f.Policy.Workspace()) {
		return nil
	}
	return errPrivateTmp
}

func describe(err *error, verb, path string) {
	if _, refused := errors.AsType[*RefusedError](*err); *err == nil || refused {
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](*err); ok {
		*err = pathErr.Err
	}
	*err = fmt.Errorf("cannot %s %s: %w", verb, display.ShellQuote(path), *err)
}
