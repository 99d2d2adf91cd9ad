package dropin

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/inherit"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/profiles"
)

// underClaude reports whether Claude Code is the caller. It puts whatever the
// model wrote inside an eval, so the rest of a script is then its own.
func underClaude() bool { return os.Getenv("CLAUDECODE") != "" }

// isClaudesOwn reports whether a snapshot lies where no command can write one.
func isClaudesOwn(policy *profiles.Policy, snapshot string) bool {
	return filepath.Dir(filepath.Dir(snapshot)) == runtimes.Claude.ConfigDir() && !policy.Write(policy.Resolve(snapshot)).Allowed
}

func (p *Plan) planEnvelope(v invocation, e *envelope) error {
	shell := bash
	if underClaude() && strings.HasPrefix(e.conversation(), "zsh-") && len(v.options) == 0 {
		// As a prefix, we stand before the shell that the snapshot was made for.
		shell = "zsh"
	}
	open := e.unrecognised(p.Policy)
	judged := e.replacing(func(s step) string {
		if slices.Contains(open, s) {
			return ""
		}
		return "true"
	})
	if len(open) == 1 && open[0].role == roleCommand {
		judged = open[0].value
	}
	relay, err := p.relayFolder(e.value(roleFolder))
	run := e.replacing(func(s step) string {
		switch s.role {
		case roleDropped:
			return "true"
		case roleFolder:
			return relay
		default:
			return ""
		}
	})
	p.Script, p.Shell = &judged, v.running(shell, run, p.Args)
	return err
}

// unrecognised returns the steps that the gate must judge. After the first, even
// an inert step could change what another means.
func (e *envelope) unrecognised(policy *profiles.Policy) []step {
	var open []step
	for i, s := range e.steps {
		switch {
		case s.role == roleDropped, s.role == roleFolder && i == len(e.steps)-1:
		case open == nil && (s.role == roleInert || s.role == roleSnapshot && isClaudesOwn(policy, s.value)):
		default:
			open = append(open, s)
		}
	}
	return open
}

// replacing returns the script with new text for each step that is given some.
func (e *envelope) replacing(with func(step) string) string {
	var text strings.Builder
	copied := uint(0)
	for _, s := range e.steps {
		if replacement := with(s); replacement != "" {
			text.WriteString(e.text[copied:s.start] + replacement)
			copied = s.end
		}
	}
	return text.String() + e.text[copied:]
}

// relayFolder returns a step that passes the command's last folder out through a
// pipe, if it could not write the file for it itself. Otherwise a good command
// would fail, or its cd be lost.
func (p *Plan) relayFolder(file string) (string, error) {
	if file == "" {
		return "", nil
	}
	writable := p.Policy.Write(p.Policy.Resolve(file)).Allowed
	if writable && !*p.Policy.Settings().Sandbox.Filesystem.PrivateTmp || !writable && !underClaude() {
		return "", nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	p.Finish = func() error {
		const longestPath = 4096
		// The write has happened or never will, but a copy of the other end may be open.
		_ = reader.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
		folder, _ := io.ReadAll(io.LimitReader(reader, longestPath))
		if len(folder) == 0 {
			return nil
		}
		return create(file, folder)
	}
	fd, err := inherit.Offer(writer)
	return fmt.Sprintf("pwd -P >&%d", fd), err
}

// create never touches a file that exists, nor follows a symlink to one.
func create(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// snapshotToMake returns the file in which a script saves the user's aliases
// and functions, or "" if that is not its purpose.
func snapshotToMake(script string) string {
	const head, name = 1024, "SNAPSHOT_FILE="
	for line := range strings.Lines(script[:min(len(script), head)]) {
		line = strings.TrimSpace(line)
		if value, ok := strings.CutPrefix(line, name); ok {
			for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(value)) {
				if err == nil && isSnapshot(literal(word)) {
					return literal(word)
				}
				break
			}
		}
		// A model's command, which can hold any line, comes after an eval.
		if strings.Contains(line, "eval") {
			break
		}
	}
	return ""
}

// planSnapshot runs the user's start-up files confined, and opens one new file to them.
func (p *Plan) planSnapshot(file string) error {
	if err := p.load(""); err != nil || !isClaudesOwn(p.Policy, file) {
		return err
	}
	if err := create(file, nil); err != nil {
		return err
	}
	p.Policy, p.Script = p.Policy.WithGrants(profiles.Grants{Write: []string{file}}), new(": Claude Code saves the state of the shell")
	return nil
}
