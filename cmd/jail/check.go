package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/guard"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/verdict"
)

const checkHelp = `Check says whether a command would be allowed, refused or asked about, and
why. It runs nothing, calls no hook and asks no one.

With --batch it reads one JSON string (a script) a line, and writes one JSON
verdict a line. A line that is no JSON string gets a deny.

Exit status: 0 allow, 1 deny, 2 ask, 125 error. With --batch, 0.`

func newCheckCommand() *cobra.Command {
	var request runRequest
	var asJSON, batch bool
	cmd := &cobra.Command{
		Use:   "check [flags] [--json] (-- PROGRAM [ARG...] | -c SCRIPT | --batch)",
		Short: "Give the verdict on a command, and run nothing",
		Long:  checkHelp,
		Example: `  jail check -- git push --force
  jail check --deny 'Bash(curl *)' -c 'make && sh -c "curl example.com"'
  echo '"rm -rf ~"' | jail check --batch`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch given := request.script != nil || len(args) > 0; {
			case batch && given:
				return errors.New("--batch reads its scripts from standard input; give no command with it")
			case !batch && !given:
				return errors.New("no command to check; give -- PROGRAM, -c SCRIPT or --batch")
			case !batch:
				if err := request.takeArgs(cmd.Flags(), "jail check"); err != nil {
					return err
				}
			}
			check, err := request.checker()
			if err != nil {
				return err
			}
			if batch {
				return checkBatch(check, cmd.InOrStdin(), cmd.OutOrStdout())
			}
			action := gate.Action{Argv: request.args}
			if request.script != nil {
				action = gate.Action{Script: *request.script, Args: request.args}
			}
			return printVerdict(cmd.OutOrStdout(), check(action), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	cmd.Flags().BoolVar(&batch, "batch", false, "check one script for each line of standard input")
	request.register(cmd.Flags())
	cmd.Flags().Lookup("command").Usage = "check `SCRIPT`"
	return cmd
}

// checker returns what judges commands that would start in the current folder.
func (r *runRequest) checker() (func(gate.Action) verdict.Result, error) {
	policy, err := r.policy()
	if err != nil {
		return nil, err
	}
	for _, warning := range policy.Warnings() {
		r.warn(warning)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot find the current folder: %w; change to one that exists", err)
	}
	checker, err := gate.NewChecker(gate.Config{Policy: policy, Session: r.session, Agent: r.agent, Trust: r.trust, Warn: r.warn})
	if err != nil {
		return nil, err
	}
	return func(action gate.Action) verdict.Result {
		action.Tool, action.Dir = gate.ShellRun, dir
		result := checker.Check(action)
		if len(action.Script) > guard.MaxSize {
			for i := range result.Reasons {
				result.Reasons[i].Command = clip(result.Reasons[i].Command)
			}
		}
		return result
	}, nil
}

func printVerdict(out io.Writer, result verdict.Result, asJSON bool) error {
	var err error
	if asJSON {
		err = encodeVerdict(out, result)
	} else {
		_, err = io.WriteString(out, describeVerdict(result))
	}
	switch {
	case err != nil:
		return err
	case result.Verdict == verdict.Allow:
		return nil
	case result.Verdict == verdict.Ask:
		return exitStatus(2)
	}
	return exitStatus(1)
}

func describeVerdict(result verdict.Result) string {
	text := []byte(result.Verdict + "\n")
	for _, reason := range result.Reasons {
		line := fmt.Sprintf("%s: %s [%s, %s]", clip(reason.Command), reason.Message, reason.Rule, reason.Source)
		text = fmt.Appendf(text, "  %s\n", display.Escape(line))
	}
	return string(text)
}

func clip(command string) string {
	if short := fmt.Sprintf("%.200s", command); len(short) < len(command) {
		return short + "…"
	}
	return command
}

func encodeVerdict(out io.Writer, result verdict.Result) error {
	if result.Reasons == nil {
		result.Reasons = []verdict.Reason{}
	}
	if result.Commands == nil {
		result.Commands = [][]string{}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// longestBatchLine holds the largest script with every byte escaped.
const longestBatchLine = 6*guard.MaxSize + 16

func checkBatch(check func(gate.Action) verdict.Result, stdin io.Reader, stdout io.Writer) error {
	in, out := bufio.NewReaderSize(stdin, 64<<10), bufio.NewWriter(stdout)
	for number := 1; ; number++ {
		// A caller may wait for each answer before it writes the next line.
		if pending, _ := in.Peek(in.Buffered()); !bytes.Contains(pending, []byte("\n")) {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		line, err := readBatchLine(in)
		if number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := encodeVerdict(out, checkLine(check, line, number)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return errors.Join(fmt.Errorf("cannot read standard input: %w", err), out.Flush())
		}
	}
}

// readBatchLine drops the end of a line that is too long, which spoils its JSON.
func readBatchLine(in *bufio.Reader) (line []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= longestBatchLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func checkLine(check func(gate.Action) verdict.Result, line []byte, number int) verdict.Result {
	var script string
	fault := `is not a JSON string; write a script in quotes, such as "ls -l"`
	if len(line) > longestBatchLine {
		fault = "is too long; a script may have 4 MiB"
	} else if line[0] == '"' && json.Unmarshal(line, &script) == nil {
		return check(gate.Action{Script: script})
	}
	return verdict.Result{Verdict: verdict.Deny, Reasons: []verdict.Reason{{
		Verdict: verdict.Deny, Rule: "bad input", Source: "built-in", Message: fmt.Sprintf("line %d %s", number, fault),
	}}}
}
