//go:build unix

package launcher_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSandbox gives a sandbox a workspace of its own, and returns that too.
func newSandbox(t testing.TB, config launcher.Config, settings profiles.Settings) (*launcher.Sandbox, string) {
	t.Helper()
	workspace, err := os.MkdirTemp(os.Getenv("HOME"), "workspace")
	must(t, err)
	config.Policy, err = profiles.Load(profiles.Options{Workspace: workspace, Flags: settings})
	must(t, err)
	sandbox, err := launcher.New(config)
	must(t, err)
	t.Cleanup(func() { must(t, sandbox.Close()) })
	return sandbox, workspace
}

func eachTier(t *testing.T, test func(*testing.T, launcher.Config)) {
	for _, noNamespaces := range []bool{false, true} {
		t.Run(fmt.Sprint("NoNamespaces=", noNamespaces), func(t *testing.T) { test(t, launcher.Config{NoNamespaces: noNamespaces}) })
	}
}

func TestFieldsOfACommand(t *testing.T) {
	eachTier(t, func(t *testing.T, config launcher.Config) {
		sandbox, workspace := newSandbox(t, config, profiles.Settings{})
		must(t, os.Mkdir(filepath.Join(workspace, "sub"), 0o700))
		extra, err := os.Create(filepath.Join(workspace, "extra"))
		must(t, err)
		defer extra.Close()

		var both bytes.Buffer
		cmd := sandbox.Script(t.Context(), `pwd; echo "$1 $A $GITHUB_TOKEN" >&2; cat; echo three >&3; exit 9`, "name", "first")
		cmd.Dir, cmd.Env, cmd.ExtraFiles = filepath.Join(workspace, "sub"), append(os.Environ(), "A=1", "A=2"), []*os.File{extra}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("input"), &both, &both
		report, err := cmd.Run()
		if want := cmd.Dir + "\nfirst 2 \ninput"; err != nil || report.ExitCode != 9 || both.String() != want {
			t.Errorf("got %q, %+v, %v; want %q", both.String(), report, err, want)
		}
		if content, _ := os.ReadFile(extra.Name()); string(content) != "three\n" {
			t.Errorf("descriptor 3 got %q", content)
		}
		if again, _ := cmd.Wait(); again.ExitCode != 9 || cmd.Start() == nil || !errors.Is(cmd.Signal(syscall.SIGTERM), os.ErrProcessDone) {
			t.Error("a finished command did not stay finished")
		}
	})
}

func TestCommandsThatDoNotStart(t *testing.T) {
	var settings profiles.Settings
	settings.Permissions.Deny, settings.Permissions.Ask = []string{"Bash(date)"}, []string{"Bash(uname)"}
	sandbox, _ := newSandbox(t, launcher.Config{}, settings)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	elsewhere := sandbox.Command(t.Context(), "true")
	elsewhere.Dir = "/no/such/folder"
	for _, c := range []struct {
		cmd  *launcher.Cmd
		exit int
		err  error
	}{
		{sandbox.Command(t.Context(), "date"), 126, launcher.ErrRefused},
		{sandbox.Command(t.Context(), "uname"), 126, launcher.ErrRefused},
		{sandbox.Script(t.Context(), "if"), 126, launcher.ErrRefused},
		{sandbox.Command(t.Context(), "no-such-command"), 127, launcher.ErrNotFound},
		{sandbox.Command(t.Context(), "/etc/passwd"), 126, launcher.ErrNotExecutable},
		{sandbox.Command(cancelled, "true"), 125, context.Canceled},
		{elsewhere, 125, os.ErrNotExist},
	} {
		if report, err := c.cmd.Run(); !errors.Is(err, c.err) || report.ExitCode != c.exit || report.Backend != "" {
			t.Errorf("got %+v, %v; want %d, %v", report, err, c.exit, c.err)
		}
	}
}

// startReady starts a script, and waits for its first line of output.
func startReady(ctx context.Context, t *testing.T, sandbox *launcher.Sandbox, script string) (*launcher.Cmd, io.Reader) {
	t.Helper()
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	cmd := sandbox.Script(ctx, script)
	cmd.Stdout = writer
	must(t, errors.Join(cmd.Start(), writer.Close()))
	_, err = bufio.NewReader(reader).ReadString('\n')
	must(t, err)
	return cmd, reader
}

func TestEndingACommand(t *testing.T) {
	eachTier(t, func(t *testing.T, config launcher.Config) {
		sandbox, _ := newSandbox(t, config, profiles.Settings{})
		ctx, cancel := context.WithCancel(t.Context())
		cmd, output := startReady(ctx, t, sandbox, `trap "" TERM; sleep 600 & echo ready; wait`)
		cancel()
		if report, err := cmd.Wait(); !errors.Is(err, context.Canceled) || report.Signal != syscall.SIGKILL {
			t.Errorf("got %+v, %v", report, err)
		}
		// The pipe ends only when the background process has.
		_, err := io.ReadAll(output)
		must(t, err)

		cmd, _ = startReady(t.Context(), t, sandbox, `echo ready; exec sleep 600`)
		must(t, cmd.Signal(syscall.SIGUSR1))
		if report, err := cmd.Wait(); err != nil || report.ExitCode != 128+int(syscall.SIGUSR1) {
			t.Errorf("got %+v, %v", report, err)
		}
	})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAwkwardStreams(t *testing.T) {
	sandbox, _ := newSandbox(t, launcher.Config{}, profiles.Settings{})
	lost := sandbox.Command(t.Context(), "echo", "text")
	lost.Stdout = fullDisk{}
	if report, err := lost.Run(); !errors.Is(err, syscall.ENOSPC) || report.ExitCode == 0 {
		t.Errorf("lost output gave %+v, %v", report, err)
	}
	silent, writer := io.Pipe()
	defer writer.Close()
	unfed := sandbox.Command(t.Context(), "true")
	unfed.Stdin = silent
	if report, err := unfed.Run(); err != nil || report.ExitCode != 0 {
		t.Errorf("input that never comes gave %+v, %v", report, err)
	}
}

func TestApprovals(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("this machine lacks curl")
	}
	var settings profiles.Settings
	settings.Permissions.Ask, settings.Sandbox.Network.Hosts = []string{"Bash(echo *)"}, map[string]string{"api.test": "127.0.0.1"}

	for _, c := range []struct {
		answer    launcher.Answer
		err       error
		runs      bool
		questions int32
	}{
		{launcher.AllowOnce, nil, true, 2},
		{launcher.AllowSession, nil, true, 1},
		{launcher.Deny, nil, false, 2},
		{launcher.AllowOnce, io.EOF, false, 2},
		{launcher.Answer(99), nil, false, 2},
	} {
		for _, argv := range [][]string{{"echo", "reached"}, {"curl", "-fs", "http://api.test:" + port}} {
			var questions atomic.Int32
			sandbox, _ := newSandbox(t, launcher.Config{Approve: func(_ context.Context, q launcher.Question) (launcher.Answer, error) {
				subjects := map[launcher.Kind]string{launcher.KindCommand: "echo reached", launcher.KindConnect: "api.test:" + port}
				if questions.Add(1); q.Subject != subjects[q.Kind] || q.Unsandboxed || len(q.Concerns) != 1 {
					t.Errorf("got the question %+v", q)
				}
				return c.answer, c.err
			}}, settings)
			for range 2 {
				if output, report, _ := sandbox.Command(t.Context(), argv[0], argv[1:]...).Output(); bytes.HasPrefix(output, []byte("reached")) != c.runs {
					t.Errorf("%s with %+v: got %q, %+v", argv[0], c, output, report)
				}
			}
			if questions.Load() != c.questions {
				t.Errorf("%s with %+v: %d questions", argv[0], c, questions.Load())
			}
		}
	}
}

func openDescriptors(t *testing.T) int {
	t.Helper()
	dir, err := os.Open("/dev/fd")
	must(t, err)
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	must(t, err)
	return len(names)
}

func TestManySandboxesAtOnce(t *testing.T) {
	eachTier(t, func(t *testing.T, config launcher.Config) {
		const count = 24
		var sandboxes [count]*launcher.Sandbox
		var workspaces [count]string
		for i := range count {
			sandboxes[i], workspaces[i] = newSandbox(t, config, profiles.Settings{})
		}
		round := func() {
			var group sync.WaitGroup
			for i := range 2 * count {
				group.Go(func() {
					own, next := i%count, (i+1)%count
					script := `cat > "file$1" && cat "file$1" && touch "$2/planted"`
					cmd := sandboxes[own].Script(t.Context(), script, "sh", fmt.Sprint(i), workspaces[next])
					cmd.Stdin = strings.NewReader(fmt.Sprint("input ", i))
					output, report, err := cmd.Output()
					if err != nil || string(output) != fmt.Sprint("input ", i) || report.ExitCode != 1 {
						t.Errorf("command %d: got %q, %+v, %v", i, output, report, err)
					} else if report.Supervised && (len(report.Denials) != 1 || report.Denials[0].Target != workspaces[next]+"/planted") {
						t.Errorf("command %d: got the denials %+v", i, report.Denials)
					}
				})
			}
			// The program's own children must not be taken for ours.
			group.Go(func() {
				if err := exec.Command("touch", filepath.Join(workspaces[0], "from-outside")).Run(); err != nil {
					t.Errorf("a plain child: %v", err)
				}
			})
			group.Wait()
		}
		round()
		descriptors, goroutines := openDescriptors(t), runtime.NumGoroutine()
		round()
		for deadline := time.Now().Add(time.Minute); openDescriptors(t) > descriptors || runtime.NumGoroutine() > goroutines; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("descriptors went from %d to %d, goroutines from %d to %d", descriptors, openDescriptors(t), goroutines, runtime.NumGoroutine())
			}
		}
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
			t.Errorf("a child is left: %d, %v", pid, err)
		}
	})
}

// The confinement of a command must not rub off on any thread of the program.
func TestTheProgramItselfStaysFree(t *testing.T) {
	eachTier(t, func(t *testing.T, config launcher.Config) {
		sandbox, _ := newSandbox(t, config, profiles.Settings{})
		mask := syscall.Umask(0o022)
		defer syscall.Umask(mask)
		if report, err := sandbox.Script(t.Context(), "umask 077; mkdir sub; cd sub; touch file").Run(); err != nil || report.ExitCode != 0 {
			t.Fatalf("got %+v, %v", report, err)
		}
		var group, pinned sync.WaitGroup
		const threads = 64
		pinned.Add(threads)
		for i := range threads {
			group.Go(func() {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
				pinned.Done()
				pinned.Wait()
				name := fmt.Sprint("free", i, config.NoNamespaces)
				err := os.WriteFile(name, nil, 0o666)
				if info, _ := os.Stat(filepath.Join(os.Getenv("HOME"), "project", name)); err != nil || info == nil || info.Mode() != 0o644 {
					t.Errorf("a thread is not as it was: %v, %v", info, err)
				}
			})
		}
		group.Wait()
	})
}

// Bubblewrap has to start this very program as its helper.
func TestWithBubblewrap(t *testing.T) {
	if err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").Run(); err != nil {
		t.Skip("this machine lacks a bubblewrap that works")
	}
	var settings profiles.Settings
	settings.Sandbox.Backend = "bwrap"
	sandbox, _ := newSandbox(t, launcher.Config{}, settings)
	output, report, err := sandbox.Script(t.Context(), "echo text > file; cat file; touch ../file").Output()
	if err != nil || string(output) != "text\n" || report.Backend != "bwrap" || len(report.Denials) != 1 {
		t.Errorf("got %q, %+v, %v", output, report, err)
	}
}

func BenchmarkRun(b *testing.B) {
	sandbox, _ := newSandbox(b, launcher.Config{}, profiles.Settings{})
	for b.Loop() {
		if report, err := sandbox.Command(b.Context(), "true").Run(); err != nil || report.ExitCode != 0 {
			b.Fatalf("got %+v, %v", report, err)
		}
	}
}
