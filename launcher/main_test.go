//go:build unix

package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// TestMain puts the tests and examples in a project inside a fake home directory.
func TestMain(m *testing.M) {
	status, err := inFakeHome(m.Run)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func inFakeHome(run func() int) (int, error) {
	// Not under /tmp, where the sandbox may write.
	home, err := os.MkdirTemp("/var/tmp", "jail-library-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(home)
	if home, err = filepath.EvalSymlinks(home); err != nil {
		return 0, err
	}
	path := os.Getenv("PATH")
	os.Clearenv()
	for _, err := range []error{
		os.Setenv("HOME", home), os.Setenv("PATH", path), os.Setenv("GITHUB_TOKEN", "made-up"),
		os.Mkdir(filepath.Join(home, "project"), 0o700), os.Chdir(filepath.Join(home, "project")),
	} {
		if err != nil {
			return 0, err
		}
	}
	return run(), nil
}
