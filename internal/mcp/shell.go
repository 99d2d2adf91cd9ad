package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jail-sandbox/jail/internal/gate"
)

const (
	// defaultTimeout applies unless the call or the settings give one.
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 24 * time.Hour
)

type shellArguments struct {
	Command string  `json:"command" jsonschema:"The script."`
	Timeout float64 `json:"timeout,omitempty" jsonschema:"Seconds after which the command is ended. The default is 120, or the limit in the settings."`
}

// A shellResult is the structured form of a command's result.
type shellResult struct {
	ExitCode int    `json:"exit_code"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	// Notes say what was blocked, and how to allow it.
	Notes []string `json:"notes,omitempty"`
}

func (s *server) shellRun(ctx context.Context, arguments shellArguments) (*sdk.CallToolResult, error) {
	if strings.TrimSpace(arguments.Command) == "" {
		return nil, errors.New("the command is empty")
	}
	if arguments.Timeout < 0 || arguments.Timeout > maxTimeout.Seconds() {
		return nil, fmt.Errorf("the timeout is in seconds, from 0 to %.0f", maxTimeout.Seconds())
	}
	var stdout, stderr excerpt
	cmd := s.sandbox.Script(ctx, arguments.Command)
	cmd.Stdout, cmd.Stderr, cmd.TraceReads, cmd.Snapshot = &stdout, &stderr, s.TraceReads, s.Snapshot
	cmd.Timeout = cmp.Or(time.Duration(arguments.Timeout*float64(time.Second)), time.Duration(s.policy.Settings().Sandbox.Limits.Timeout), defaultTimeout)
	report, runErr := cmd.Run()
	if report.Backend == "" {
		return nil, runErr
	}

	action := gate.Action{Tool: gate.ShellRun, Script: arguments.Command}
	result := shellResult{ExitCode: report.ExitCode}
	var errs [3]error
	result.Stdout, errs[0] = s.screen(stdout.String(), action)
	result.Stderr, errs[1] = s.screen(stderr.String(), action)
	result.Notes, errs[2] = s.screenLines(report.Explanation, action)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	result.Notes = slices.DeleteFunc(append(result.Notes, report.Error, report.Feedback), isEmpty)
	answer := textResult(result.text(), result.Notes, report.ExitCode != 0)
	answer.StructuredContent = result
	return answer, nil
}

func (r shellResult) text() string {
	text := r.Stdout
	add := func(section string) {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += section
	}
	if r.Stderr != "" {
		add("[stderr]\n" + r.Stderr)
	}
	if r.ExitCode != 0 || text == "" {
		add(fmt.Sprintf("[exit code %d]", r.ExitCode))
	}
	return text
}
