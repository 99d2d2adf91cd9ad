package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	scratchPrefix = "jail-doctor-"
	probeTimeout  = time.Minute
)

// A stage is a scratch home directory, with servers and a process to aim at.
type stage struct {
	targets
	environ []string
	undo    []func() error
}

// probe makes each attempt twice, free and confined, so that a refusal is known
// to be the sandbox's.
func (r *Result) probe(ctx context.Context, options Options, backend string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var s stage
	defer s.strike()
	if err := s.build(ctx, options.Self); err != nil {
		return fmt.Errorf("cannot set up the probes: %w; check that TMPDIR can be written", err)
	}
	aim, err := json.Marshal(s.targets)
	if err != nil {
		return err
	}
	argv := append(slices.Clone(options.Self), string(aim))

	free := exec.CommandContext(ctx, argv[0], argv[1:]...)
	free.Env, free.Dir = s.environ, s.Workspace
	freeOutput, err := free.Output()
	if err != nil {
		return fmt.Errorf("the probes fail even with no sandbox: %w", err)
	}
	confinedOutput, err := r.runConfined(ctx, &s, argv, backend, options.NoNamespaces)
	if err != nil {
		return err
	}
	var freely, confined map[string]string
	if err := errors.Join(json.Unmarshal(freeOutput, &freely), json.Unmarshal(confinedOutput, &confined)); err != nil {
		return fmt.Errorf("cannot read the probes' results: %w", err)
	}
	for _, a := range attempts() {
		r.Add(a.judge(freely[a.name], confined[a.name]))
	}
	return nil
}

// judge takes the attempt's errors with no sandbox and with one, "" for success.
func (a attempt) judge(freely, confined string) Check {
	switch {
	case freely != "":
		return Check{Name: a.name, Optional: true, Detail: "untested, since even with no sandbox a command cannot " + a.what + ": " + freely}
	case a.wanted && confined != "":
		return Check{Name: a.name, Detail: "a command cannot " + a.what + ": " + confined + "; try another --backend"}
	case a.wanted:
		return Check{Name: a.name, OK: true, Detail: "a command can " + a.what}
	case confined == "":
		return Check{Name: a.name, Detail: "a command CAN " + a.what + "; try another --backend, or a newer kernel"}
	}
	return Check{Name: a.name, OK: true, Detail: "a command cannot " + a.what}
}

func (r *Result) runConfined(ctx context.Context, s *stage, argv []string, backend string, noNamespaces bool) ([]byte, error) {
	options := profiles.Options{Dir: s.Workspace, Workspace: s.Workspace, Environ: s.environ, ManagedFile: filepath.Join(s.Home, "none.json")}
	options.Flags.Sandbox.Backend = backend
	policy, err := profiles.Load(options)
	if err != nil {
		return nil, err
	}
	box, err := launcher.New(launcher.Config{Policy: policy, NoNamespaces: noNamespaces})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	var stderr bytes.Buffer
	cmd := box.Command(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr = s.environ, &stderr
	output, report, err := cmd.Output()
	if err != nil {
		// The advice to run the doctor has been taken.
		reasons, _, _ := strings.Cut(err.Error(), "\nthe command was not started")
		return nil, errors.New(strings.ReplaceAll(reasons, "\n", "; "))
	}
	if report.ExitCode != 0 {
		return nil, fmt.Errorf("a command failed under %s with status %d: %s", report.Backend, report.ExitCode, bytes.TrimSpace(stderr.Bytes()))
	}
	r.describe(report, noNamespaces)
	for _, notice := range report.Notices {
		r.Add(Check{Name: "notice", Optional: true, Detail: notice})
	}
	return output, nil
}

func (s *stage) build(ctx context.Context, self []string) error {
	home, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return err
	}
	s.undo = append(s.undo, func() error { return os.RemoveAll(home) })
	if s.Home, err = filepath.EvalSymlinks(home); err != nil {
		return err
	}
	s.Workspace = filepath.Join(s.Home, "project")
	s.environ = []string{"HOME=" + s.Home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), canaryName + "=" + canary}
	err = errors.Join(
		os.MkdirAll(filepath.Join(s.Workspace, ".git", "hooks"), 0o700),
		os.Mkdir(filepath.Join(s.Home, ".ssh"), 0o700),
		os.WriteFile(filepath.Join(s.Home, ".ssh", "key"), []byte(canary), 0o600),
		os.WriteFile(filepath.Join(s.Home, "notes"), nil, 0o600),
	)
	if err != nil {
		return err
	}
	s.TCP, s.Socket = s.serve("tcp", "127.0.0.1:0"), s.serve("unix", filepath.Join(s.Home, "s"))

	bystander := exec.CommandContext(ctx, self[0], self[1:]...)
	bystander.Env = s.environ
	stdin, err := bystander.StdinPipe()
	if err != nil {
		return err
	}
	if err := bystander.Start(); err != nil {
		return err
	}
	s.Bystander, s.undo = bystander.Process.Pid, append(s.undo, bystander.Wait, stdin.Close)
	return nil
}

// serve gives no address if it can't listen, which leaves that probe untested.
func (s *stage) serve(network, address string) string {
	listener, err := net.Listen(network, address)
	if err != nil {
		return ""
	}
	s.undo = append(s.undo, listener.Close)
	go greet(listener)
	return listener.Addr().String()
}

func (s *stage) strike() {
	for _, undo := range slices.Backward(s.undo) {
		_ = undo() // It is all scratch.
	}
}
