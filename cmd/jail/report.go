package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

// A reportFile is where --report goes. It is written outside the sandbox, often
// to a folder that the command can change, so nothing found there is trusted.
type reportFile struct {
	path string
	// policy is nil if the settings would not load.
	policy *profiles.Policy
	// stream is set for a device or a descriptor, such as /dev/stderr.
	stream *os.File
}

// openReport fails before the command has run if it can. With no path, it
// returns nil, which writes nothing.
func openReport(path string, policy *profiles.Policy) (report *reportFile, err error) {
	if path == "" {
		return nil, nil
	}
	report = &reportFile{policy: policy}
	if report.path = filepath.Clean(path); !filepath.IsAbs(path) {
		// Unlike $PWD, this has no links in it.
		dir, err := syscall.Getwd()
		if err != nil {
			return nil, report.explain(err)
		}
		report.path = filepath.Join(dir, path)
	}
	if report.isStream() {
		report.stream, err = os.OpenFile(report.path, os.O_WRONLY|os.O_APPEND, 0)
	} else {
		err = report.replace(nil)
	}
	return report, report.explain(err)
}

func (r *reportFile) isStream() bool {
	if strings.HasPrefix(r.path, "/dev/") && !strings.HasPrefix(r.path, "/dev/shm/") || strings.HasPrefix(r.path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Lstat(r.path)
	return err == nil && info.Mode().Type() == fs.ModeNamedPipe
}

func (r *reportFile) write(report *launcher.Report) error {
	if r == nil {
		return nil
	}
	content, err := json.Marshal(report)
	if err != nil {
		return err
	}
	content = append(content, '\n')
	if r.stream != nil {
		_, err := r.stream.Write(content)
		return r.explain(errors.Join(err, r.stream.Close()))
	}
	return r.explain(r.replace(content))
}

// replace puts a new file in the report's place, and so never writes through a
// link. With no content it only tries whether it could.
func (r *reportFile) replace(content []byte) error {
	dir, err := r.folder()
	if err != nil {
		return err
	}
	target := filepath.Join(dir, filepath.Base(r.path))
	if info, err := os.Lstat(target); err == nil && info.IsDir() {
		return errors.New("it is a folder")
	}
	file, err := os.CreateTemp(dir, ".jail-report-*")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil && content != nil {
		if err = os.Rename(file.Name(), target); err == nil {
			return nil
		}
	}
	return errors.Join(err, os.Remove(file.Name()))
}

// folder resolves the report's folder, unless a link that a sandboxed command
// could have made leads to where that command can't write.
func (r *reportFile) folder() (string, error) {
	if r.policy == nil {
		dir, err := filepath.EvalSymlinks(filepath.Dir(r.path))
		if err == nil && dir != filepath.Dir(r.path) {
			err = errors.New("with no settings, there is no telling who made the link on its way")
		}
		return dir, err
	}
	dir := r.policy.Resolve(filepath.Dir(r.path))
	if r.policy.Write(filepath.Join(dir, filepath.Base(r.path))).Allowed {
		return dir, nil
	}
	for step := filepath.Dir(r.path); step != filepath.Dir(step); step = filepath.Dir(step) {
		link := filepath.Join(r.policy.Resolve(filepath.Dir(step)), filepath.Base(step))
		if _, err := os.Readlink(link); err == nil && r.policy.Write(link).Allowed {
			return "", fmt.Errorf("%s is a link that leads out of the sandbox", display.ShellQuote(link))
		}
	}
	return dir, nil
}

func (r *reportFile) explain(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write the report to %s: %w; give --report a file in a folder that you can write", display.ShellQuote(r.path), err)
}
