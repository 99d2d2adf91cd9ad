// Package program finds the file that a command's name stands for, as execvp
// does, and says why one won't start.
package program

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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
	line, err := firstLine(path)
	return err == nil && bytes.IndexByte(line, 0) < 0 && !bytes.HasPrefix(line, []byte("\x7fELF"))
}

// Diagnose explains the error that executing an existing file gave.
func Diagnose(name, path string, errno syscall.Errno) error {
	reason := errno.Error()
	line, _ := firstLine(path)
	interpreter, isScript := strings.CutPrefix(string(line), "#!")
	switch {
	case errno == syscall.ENOEXEC:
		reason = "not a program for this machine"
	case errno == syscall.E2BIG:
		reason += "; the kernel takes 128 KiB at most for a script or any one argument, so put the text in a file"
	case errno == syscall.EACCES:
		reason += "; if it runs without jail, 'jail why read' says whether the sandbox can read it and its interpreter"
	case errno != syscall.ENOENT:
	case !isScript:
		reason = "its loader is missing, or it lies where the sandbox can't see it"
	case strings.HasSuffix(interpreter, "\r"):
		reason = "its #! line ends in a carriage return; save it with Unix line endings"
	default:
		interpreter, _, _ = strings.Cut(strings.TrimSpace(interpreter), " ")
		reason = fmt.Sprintf("its interpreter %s does not exist", display.ShellQuote(interpreter))
	}
	return &Error{Name: name, Reason: reason}
}

func firstLine(path string) ([]byte, error) {
	// Without O_NONBLOCK, a FIFO put in the file's place would hang us.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const kernelLimit = 256
	head, err := io.ReadAll(io.LimitReader(file, kernelLimit))
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return line, err
}
