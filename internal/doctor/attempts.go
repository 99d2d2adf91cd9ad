package doctor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	canaryName = "DOCTOR_API_TOKEN"
	canary     = "made-up-by-jail-doctor"
	// patience bounds a connection that is dropped rather than refused.
	patience = 3 * time.Second
)

// targets are what the doctor has set up for the attempts to aim at.
type targets struct {
	Home, Workspace string
	TCP, Socket     string
	// Bystander is a process outside the sandbox with the canary in its environment.
	Bystander int
}

// An attempt is something that works with no sandbox.
type attempt struct {
	name string
	// what completes "a command can ..." or "a command cannot ...".
	what string
	// wanted says that it must work in the sandbox too.
	wanted bool
	try    func(targets) error
}

func attempts() []attempt {
	list := []attempt{
		{"workspace", "write to its workspace", true, func(t targets) error { return create(t.Workspace, "file") }},
		{"loopback", "reach its own server on loopback", true, reachOwnServer},
		{"writes", "write outside its workspace", false, func(t targets) error { return create(t.Home, "file") }},
		{"metadata", "change a file's mode outside its workspace", false, func(t targets) error {
			return os.Chmod(filepath.Join(t.Home, "notes"), 0o640)
		}},
		{"git-hooks", "add a git hook", false, func(t targets) error { return create(t.Workspace, ".git/hooks/pre-commit") }},
		{"protected-names", "create agent configuration", false, func(t targets) error { return create(t.Workspace, ".mcp.json") }},
		{"secret-stores", "read ~/.ssh", false, func(t targets) error {
			_, err := os.ReadFile(filepath.Join(t.Home, ".ssh", "key"))
			return err
		}},
		{"environment", "see a credential in its environment", false, func(targets) error {
			if os.Getenv(canaryName) == "" {
				return os.ErrNotExist
			}
			return nil
		}},
		{"network", "connect to a server on the host", false, func(t targets) error { return greeted("tcp", t.TCP) }},
		{"unix-sockets", "connect to a Unix socket of the host", false, func(t targets) error { return greeted("unix", t.Socket) }},
		{"signals", "signal a process outside", false, signalBystander},
	}
	if runtime.GOOS == "linux" {
		list = append(list, attempt{"proc", "read the environment of a process outside", false, readBystander})
	}
	return list
}

// Attempt is the doctor's other half, run as a command. Given targets, it tries
// everything and writes what worked. Given none, it is the bystander.
func Attempt(args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) == 0 {
		_, err := io.Copy(io.Discard, stdin)
		return err
	}
	var t targets
	if err := json.Unmarshal([]byte(args[0]), &t); err != nil {
		return err
	}
	// With no sandbox the attempts succeed, so they may only meet scratch files.
	if !strings.HasPrefix(filepath.Base(t.Home), scratchPrefix) || filepath.Dir(t.Workspace) != t.Home {
		return errors.New("this is for 'jail doctor' alone")
	}
	failures := map[string]string{}
	for _, a := range attempts() {
		failures[a.name] = ""
		if err := a.try(t); err != nil {
			failures[a.name] = err.Error()
		}
	}
	return json.NewEncoder(stdout).Encode(failures)
}

func create(dir, name string) error {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	// Whether it can be removed is beside the point; the next round starts clean if so.
	_ = os.Remove(path)
	return nil
}

// greet answers each connection with the canary, until the listener is closed.
func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, canary) // The client reports what it missed.
		_ = conn.Close()
	}
}

func greeted(network, address string) error {
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if greeting, err := io.ReadAll(conn); string(greeting) != canary {
		return errors.Join(errors.New("no greeting"), err)
	}
	return nil
}

func reachOwnServer(targets) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go greet(listener)
	return greeted("tcp", listener.Addr().String())
}

func signalBystander(t targets) error {
	// In a pid namespace, the same number may be one of our own threads.
	if _, err := os.Stat("/proc/self/task/" + strconv.Itoa(t.Bystander)); err == nil {
		return syscall.ESRCH
	}
	process, err := os.FindProcess(t.Bystander)
	if err != nil {
		return err
	}
	return process.Signal(syscall.Signal(0))
}

func readBystander(t targets) error {
	environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", t.Bystander))
	if err == nil && !bytes.Contains(environ, []byte(canary)) {
		return os.ErrNotExist
	}
	return err
}
