//go:build unix

package harness

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

const module = "github.com/jail-sandbox/jail"

// suiteDir holds the programs and fixtures of one run of the suite.
var suiteDir string

// Main is a test package's TestMain.
func Main(m *testing.M) {
	dir, err := publicTempDir(cmp.Or(os.Getenv("JAIL_TEST_ROOT"), "/var/tmp"), "jail-test-")
	if err != nil {
		fmt.Fprintf(os.Stderr, "no room for fixtures: %v; set JAIL_TEST_ROOT to a writable folder\n", err)
		os.Exit(1)
	}
	suiteDir = dir
	withholdInheritedDescriptors()
	withholdIgnoredSignals()
	status := m.Run()
	if err := removeTree(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// Under nohup, or in a shell's background, every program would start with these
// ignored. A signal that we catch has its default action after an exec.
func withholdIgnoredSignals() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

// jail would pass on, or warn of, whatever the caller of the tests left open.
func withholdInheritedDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// Binary returns the path of jail. Beside it is a link named jail-bash.
func Binary(t testing.TB) string {
	t.Helper()
	return Program(t, "cmd/jail")
}

var programs sync.Map // package → func() (string, error)

// Program builds a main package of this module, once, to a place where every
// user can run it.
func Program(t testing.TB, pkg string) string {
	t.Helper()
	once, _ := programs.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return install(pkg) }))
	get, _ := once.(func() (string, error))
	file, err := get()
	if err != nil {
		t.Fatalf("building %s: %v", pkg, err)
	}
	return file
}

func binDir() string { return filepath.Join(suiteDir, "bin") }

func install(pkg string) (string, error) {
	if err := os.MkdirAll(binDir(), 0o755); err != nil {
		return "", err
	}
	name := path.Base(pkg)
	file := filepath.Join(binDir(), name)
	if err := buildOrCopy(pkg, file); err != nil {
		return "", err
	}
	if name == "jail" {
		return file, os.Symlink(name, file+"-bash")
	}
	return file, nil
}

// A child process does the writing: a descriptor open for writing here could
// leak into a concurrent fork, and make the program "busy".
func buildOrCopy(pkg, file string) error {
	cmd := exec.Command("go", "build", "-o", file, module+"/"+pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if dir := os.Getenv("JAIL_TEST_BIN"); dir != "" {
		if prebuilt, err := exec.LookPath(filepath.Join(dir, path.Base(pkg))); err == nil {
			cmd = exec.Command("cp", prebuilt, file)
		}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}
