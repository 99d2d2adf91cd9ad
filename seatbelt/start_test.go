//go:build unix

package seatbelt

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// applies takes sandbox-exec's arguments, and confines nothing.
const applies = `[ "$1" = -p ] || exit 64; shift 2; while [ "$1" = -D ]; do shift 2; done; exec "$@"`

type tokenNetwork struct{ sandbox.Network }

func (tokenNetwork) RequireToken() string     { return "token" }
func (tokenNetwork) ServeProxy(conn net.Conn) { _ = conn.Close() }

func processesByPs() (table []processInfo) {
	output, _ := exec.Command("ps", "-A", "-o", "pid=,ppid=,pgid=,stat=,comm=").Output()
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) > 4 && fields[3][0] != 'Z' {
			number := func(i int) int { n, _ := strconv.Atoi(fields[i]); return n }
			table = append(table, processInfo{pid: number(0), parent: number(1), group: number(2), name: filepath.Base(fields[4])})
		}
	}
	return table
}

// startScript starts bash behind a stand-in for sandbox-exec, and returns its output too.
func startScript(t *testing.T, sandboxExec string, args ...string) (sandbox.Process, io.Reader, error) {
	t.Helper()
	standIn := filepath.Join(t.TempDir(), "sandbox-exec")
	// Written by a child, since a descriptor of ours could leak into a fork and make it busy.
	install := exec.Command("sh", "-c", `cat >"$0"; chmod +x "$0"`, standIn)
	install.Stdin = strings.NewReader("#!/bin/bash\n" + sandboxExec)
	output, stdout, err := os.Pipe()
	if err := errors.Join(err, install.Run()); err != nil {
		t.Fatal(err)
	}
	defer stdout.Close()
	t.Cleanup(func() { _ = output.Close() })
	policy := loadPolicy(t, "work", profiles.Sandbox{})
	process, err := start(&sandbox.Spec{
		Policy: policy, Path: "/bin/bash", Args: append([]string{"bash", "-c"}, args...), Dir: policy.Workspace(),
		Env: []string{"PATH=" + os.Getenv("PATH")}, Files: []*os.File{nil, stdout, stdout}, Detach: true, Network: tokenNetwork{},
	}, system{sandboxExec: standIn, processes: processesByPs})
	return process, output, err
}

func TestStartPassesArgumentsAndStatus(t *testing.T) {
	process, output, err := startScript(t, applies, `printf '[%s]' "$@" "${HTTPS_PROXY%:*}"; exit 42`, "name", "a b", "", "$HOME")
	if err != nil {
		t.Fatal(err)
	}
	printed, _ := io.ReadAll(output)
	if want := "[a b][][$HOME][http://jail:token@127.0.0.1]"; string(printed) != want {
		t.Errorf("printed %q, want %q", printed, want)
	}
	if exit, err := process.Wait(); err != nil || exit.Status.ExitStatus() != 42 {
		t.Errorf("ended with %+v, %v; want exit 42", exit, err)
	}
}

func TestStartFailsClosed(t *testing.T) {
	_, output, err := startScript(t, "exit 65", "echo ran")
	printed, _ := io.ReadAll(output)
	if _, ok := errors.AsType[*sandbox.UnavailableError](err); !ok || len(printed) > 0 {
		t.Errorf("got %v and output %q, want no sandbox and no output", err, printed)
	}
}

func TestWaitEndsLeftovers(t *testing.T) {
	process, output, err := startScript(t, applies, `sleep 600 & until ps -o comm= -p $! | grep -q sleep; do :; done; echo; wait`)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if err := process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	exit, err := process.Wait()
	if err != nil || exit.Status.Signal() != syscall.SIGTERM || !slices.Equal(exit.Leftovers, []string{"sleep"}) {
		t.Fatalf("ended with %+v, %v; want SIGTERM and a leftover sleep", exit, err)
	}
	// The pipe ends only once the sleep has.
	_, _ = io.ReadAll(output)
}
