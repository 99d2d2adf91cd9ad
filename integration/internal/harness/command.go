//go:build unix

package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It only tells a hang from a slow machine.
const patience = 3 * time.Minute

// A Cmd is a command of a fixture's user, in a session of its own. Its
// exec.Cmd may be changed until it starts; output left unset is captured.
type Cmd struct {
	*exec.Cmd
	// Patience, if set, is how long Wait waits for a command known to be slow.
	Patience time.Duration

	t              testing.TB
	stdout, stderr syncBuffer
	done           chan struct{}
	waitErr        error
}

// Jail prepares jail with exactly these arguments: f.Jail("check", "-c", "ls").
func (f *Fixture) Jail(args ...string) *Cmd {
	f.t.Helper()
	return f.Control(Binary(f.t), args...)
}

// Confine prepares a run in the fixture's tier: f.Confine("-q", "--", "ls").
func (f *Fixture) Confine(args ...string) *Cmd {
	f.t.Helper()
	return f.Jail(slices.Concat(f.Tier.Flags, args)...)
}

// Script prepares `jail FLAGS -c script` in the fixture's tier.
func (f *Fixture) Script(script string, flags ...string) *Cmd {
	f.t.Helper()
	return f.Confine(slices.Concat(flags, []string{"-c", script})...)
}

// Control prepares a program to run without jail.
func (f *Fixture) Control(name string, args ...string) *Cmd {
	f.t.Helper()
	return &Cmd{t: f.t, Cmd: &exec.Cmd{
		Path:        f.Tool(name),
		Args:        append([]string{name}, args...),
		Env:         slices.Clone(f.Env),
		Dir:         f.Workspace,
		SysProcAttr: &syscall.SysProcAttr{Credential: f.User.credential(), Setsid: true},
		WaitDelay:   10 * time.Second,
	}}
}

// ControlScript prepares a bash script to run without jail.
func (f *Fixture) ControlScript(script string) *Cmd {
	f.t.Helper()
	return f.Control("bash", "-c", script)
}

// Tool finds a program on the fixture's PATH, or skips the test. Add the
// package that holds it to scripts/packages.txt.
func (f *Fixture) Tool(name string) string {
	f.t.Helper()
	if strings.Contains(name, "/") {
		return name
	}
	for _, entry := range f.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				if file, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
					return file
				}
			}
		}
	}
	f.t.Skipf("this machine lacks %s", name)
	return ""
}

// In sets the folder that the command starts in.
func (c *Cmd) In(dir string) *Cmd {
	c.Dir = dir
	return c
}

// WithInput sets the command's standard input.
func (c *Cmd) WithInput(input string) *Cmd {
	c.Stdin = strings.NewReader(input)
	return c
}

// WithEnv adds NAME=VALUE entries to the command's environment.
func (c *Cmd) WithEnv(entries ...string) *Cmd {
	c.Env = append(c.Env, entries...)
	return c
}

// Run starts the command and waits for it.
func (c *Cmd) Run() Result {
	c.t.Helper()
	return c.Start().Wait()
}

// Start starts the command. It is killed when the test ends.
func (c *Cmd) Start() *Cmd {
	c.t.Helper()
	if c.Stdout == nil {
		c.Stdout = &c.stdout
	}
	if c.Stderr == nil {
		c.Stderr = &c.stderr
	}
	err := c.Cmd.Start()
	// A script just written stays busy while a parallel test's fork holds it.
	for tries := 0; errors.Is(err, syscall.ETXTBSY) && tries < 100; tries++ {
		time.Sleep(10 * time.Millisecond)
		c.Cmd = &exec.Cmd{
			Path: c.Path, Args: c.Args, Env: c.Env, Dir: c.Dir, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
			ExtraFiles: c.ExtraFiles, SysProcAttr: c.SysProcAttr, WaitDelay: c.WaitDelay,
		}
		err = c.Cmd.Start()
	}
	if err != nil {
		c.t.Fatalf("starting %q: %v", c.Args, err)
	}
	c.done = make(chan struct{})
	go func() {
		c.waitErr = c.Cmd.Wait()
		close(c.done)
	}()
	c.t.Cleanup(c.kill)
	return c
}

func (c *Cmd) kill() {
	if !c.ended() {
		_ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL)
		_ = c.Process.Kill()
		<-c.done
	}
}

func (c *Cmd) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal to the started process alone.
func (c *Cmd) Signal(signal os.Signal) {
	c.t.Helper()
	if err := c.Process.Signal(signal); err != nil {
		c.t.Fatalf("signalling %q: %v\n%s", c.Args, err, c.stderr.String())
	}
}

// Await waits for text on the captured stdout or stderr, and returns the
// stdout so far.
func (c *Cmd) Await(text string) string {
	c.t.Helper()
	seen := func() bool { return strings.Contains(c.stdout.String()+c.stderr.String(), text) }
	if !poll(func() bool { return c.ended() || seen() }) || !seen() {
		c.t.Fatalf("%q never printed %q\nstdout: %s\nstderr: %s", c.Args, text, c.stdout.String(), c.stderr.String())
	}
	return c.stdout.String()
}

// Wait waits for a started command.
func (c *Cmd) Wait() Result {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(max(patience, c.Patience)):
		c.kill()
		c.t.Fatalf("%q hung\nstdout: %s\nstderr: %s", c.Args, c.stdout.String(), c.stderr.String())
	}
	if c.ProcessState == nil {
		c.t.Fatalf("waiting for %q: %v", c.Args, c.waitErr)
	}
	result := Result{Stdout: c.stdout.String(), Stderr: c.stderr.String(), Exit: c.ProcessState.ExitCode(), t: c.t, args: c.Args}
	if status, ok := c.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Signal = status.Signal()
		result.Exit = 128 + int(result.Signal)
	}
	return result
}

// Eventually waits until condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(condition func() bool) bool {
	for deadline := time.Now().Add(patience / 3); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
