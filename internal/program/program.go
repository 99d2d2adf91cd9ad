// Package program finds the file that a command's name stands for, as execvp
// does, and says why one won't start.
package program

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/display"
)

// DefaultPath is searched when the environment has no PATH.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin"

// An Error says why a program can't be run.
type Error struct {
	Name string
	// Missing tells "no such command" from "can't be executed".
	Missing bool
	Reason  string
}

func (e *Error) Error() string { return display.ShellQuote(e.Name) + ": " + e.Reason }

// Find returns the absolute path of a program. A name with a slash, and a
// relative entry of the search path, are taken from dir.
func Find(name, searchPath, dir string) (string, error) {
	if name != "" && filepath.Base(name) != name || name == "/" {
		file, err := executable(absolute(name, dir))
		if err != nil {
			return "", refusal(name, err)
		}
		return file, nil
	}
	var unusable error
	for entry := range strings.SplitSeq(searchPath, string(filepath.ListSeparator)) {
		candidate := absolute(filepath.Join(entry, name), dir)
		file, err := executable(candidate)
		if err == nil {
			return file, nil
		}
		if unusable == nil && errors.Is(err, errNotExecutable) {
			unusable = refusal(candidate, err)
		}
	}
	if unusable != nil {
		return "", unusable
	}
	reason := "command not found"
	if strings.ContainsAny(name, " |;&<>") {
		reason += "; to run a line of shell, use jail -c"
	}
	return "", &Error{Name: name, Missing: true, Reason: reason}
}

// absolute leaves ".." alone, since what precedes it may be a symlink.
func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator + strings.TrimPrefix(path, "."+separator)
}

var errNotExecutable = errors.New("permission denied; make it executable with chmod +x")

func refusal(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{Name: name, Missing: errors.Is(err, fs.ErrNotExist), Reason: err.Error()}
}

// IsPlainScript reports whether a file that the kernel would not execute is
// text, which a shell should run.
func IsPlainScript(path string) bool {
	head := readHead(path)
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return head != nil && bytes.IndexByte(line, 0) < 0 && !bytes.HasPrefix(line, []byte(elfMagic))
}

// Diagnose explains the error that executing an existing file gave. Files is
// what [Needs] lists.
func Diagnose(name string, files []string, errno syscall.Errno) error {
	reason, last := errno.Error(), files[len(files)-1]
	_, statErr := os.Stat(last)
	switch {
	case errno == syscall.ENOEXEC:
		reason = "not a program for this machine"
	case errno == syscall.E2BIG:
		reason += "; the kernel takes 128 KiB at most for a script or any one argument, so put the text in a file"
	case errno != syscall.ENOENT:
	case statErr == nil:
		reason = "it or its loader lies where the sandbox can't see it"
	case strings.HasSuffix(last, "\r"):
		reason = "its #! line ends in a carriage return; save it with Unix line endings"
	default:
		reason = fmt.Sprintf("its interpreter %s does not exist", display.ShellQuote(last))
	}
	return &Error{Name: name, Reason: reason}
}
