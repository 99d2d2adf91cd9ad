package ghaction

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ErrRefused means that a step was not started.
var ErrRefused = errors.New("this step may not run")

// Step runs jail-bash with the arguments that the runner gave to a shell, under
// what [Setup] left in dir, and returns the exit status.
func Step(dir string, args []string) (status int, err error) {
	j, err := loadJob(folder(dir))
	if err != nil {
		return 0, err
	}
	if reason := j.reasonToRefuse(); reason != "" {
		return 0, fmt.Errorf("%w: %s", ErrRefused, reason)
	}
	policy, err := j.policy()
	if err != nil {
		return 0, err
	}
	blocked, err := watchLog(policy, j.Session)
	if err != nil {
		return 0, err
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	if args, err = j.withReadableScript(args); err != nil {
		return 0, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: append([]string{"jail-bash"}, args...), Env: j.environment(os.Environ()),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	var relays []*os.File
	for _, variable := range relayed {
		file, err := os.CreateTemp("", "jail-"+variable+"-")
		if err != nil {
			return 0, err
		}
		defer os.Remove(file.Name())
		defer file.Close()
		relays, cmd.Env = append(relays, file), append(cmd.Env, variable+"="+file.Name())
	}
	status, err = runForwardingSignals(cmd)
	// Ours goes first, where a step's unclosed comment can't hide it.
	err = errors.Join(err, summarize(blocked))
	for i, file := range relays {
		err = errors.Join(err, relay(file, relayed[i]))
	}
	return status, err
}

// relayed are the runner's files that a step may add to, through stand-ins.
var relayed = [...]string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"}

// relay reads the open file, since its name may have become a link to a secret.
func relay(standIn *os.File, variable string) error {
	const limit = 1 << 20
	content, err := io.ReadAll(io.LimitReader(standIn, limit+1))
	if err != nil {
		return err
	}
	if len(content) > limit {
		return fmt.Errorf("the step wrote more than the limit of 1 MiB to %s; put it in a file instead", variable)
	}
	return tellRunner(variable, string(content))
}

func (j *job) reasonToRefuse() string {
	if j.Refusal != "" {
		return j.Refusal
	}
	if os.Getenv("ACTIONS_ALLOW_UNSECURE_COMMANDS") != "" {
		return "with ACTIONS_ALLOW_UNSECURE_COMMANDS, its output could set later steps' variables; unset that"
	}
	if j.Foreign {
		config, _ := os.ReadFile(filepath.Join(j.Workspace, ".git", "config")) // there may be no checkout
		if text := strings.ToLower(string(config)); strings.Contains(text, "extraheader") || strings.Contains(text, "git-credentials") || strings.Contains(text, "sshcommand") {
			return "a fork's code could read the token in the checkout; give actions/checkout 'persist-credentials: false'"
		}
	}
	return ""
}

// withReadableScript copies a fork's step out from among the other steps' scripts.
func (j *job) withReadableScript(args []string) ([]string, error) {
	i := slices.IndexFunc(args, func(arg string) bool { return filepath.Dir(arg) == j.folder.runnerTemp() })
	if !j.Foreign || i < 0 {
		return args, nil
	}
	script, err := os.ReadFile(args[i])
	if err != nil {
		return nil, err
	}
	args = slices.Clone(args)
	args[i] = j.folder.path("step.sh")
	return args, os.WriteFile(args[i], script, 0o600)
}

func runForwardingSignals(cmd *exec.Cmd) (status int, err error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case received := <-signals:
			_ = cmd.Process.Signal(received) // it may just have ended
		case err := <-done:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if ended, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
				return 128 + int(ended.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}
