package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/otlp"
)

func (v *logView) verifyLogs(cmd *cobra.Command) error {
	paths, err := v.paths()
	if err != nil {
		return err
	}
	tips, err := v.tipsByLog(cmd.InOrStdin())
	if err != nil {
		return fmt.Errorf("--tips %s: %w", display.Escape(v.tips), err)
	}
	for _, path := range slices.Sorted(maps.Keys(tips)) {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		display.Printf(cmd.ErrOrStderr(), "there are no logs here yet; --all takes every workspace's")
	}
	var status error
	for _, path := range paths {
		report, err := audit.VerifyAgainst(v.dataDir, path, tips[path], v.files...)
		if err != nil {
			report.Path, report.Fault = path, &audit.Fault{Problem: err.Error()}
		}
		if report.Fault != nil {
			status = exitStatus(1)
		}
		if err := v.printReport(cmd.OutOrStdout(), report); err != nil {
			return err
		}
	}
	return status
}

// tipsByLog gives each tip to the log that it is of. Without files or
// --session, every tip counts, whichever workspace it is from.
func (v *logView) tipsByLog(stdin io.Reader) (map[string][]audit.Tip, error) {
	byLog := map[string][]audit.Tip{}
	if v.tips == "" {
		return byLog, nil
	}
	in := stdin
	if v.tips != "-" {
		file, err := os.Open(v.tips)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	host, _ := os.Hostname() // without it, only a file of one machine's tips will do
	tips, err := otlp.ReadTips(in, host)
	if err != nil {
		return nil, err
	}
	for _, tip := range tips {
		for _, path := range v.logsOf(tip) {
			byLog[path] = append(byLog[path], tip)
		}
	}
	if len(byLog) == 0 {
		return nil, errors.New("none of its tips is of the logs that were named; a copy must keep its folder's name and its own")
	}
	return byLog, nil
}

func (v *logView) logsOf(tip audit.Tip) []string {
	if len(v.files) > 0 {
		return slices.DeleteFunc(slices.Clone(v.files), func(file string) bool { return !tip.IsOf(file) })
	}
	if v.session != "" && v.session != tip.Session {
		return nil
	}
	return []string{audit.ProjectIn(v.dataDir, tip.Project).Path(tip.Session)}
}

func (v *logView) printReport(out io.Writer, report audit.Report) error {
	if v.json {
		return json.NewEncoder(out).Encode(struct {
			OK bool `json:"ok"`
			audit.Report
		}{report.Fault == nil, report})
	}
	var lines []string
	switch fault := report.Fault; {
	case fault == nil && v.verbose:
		lines = append(lines, fmt.Sprintf("ok %s: %d entries, tip %s", report.Path, report.Entries, report.Tip))
	case fault == nil:
		lines = append(lines, fmt.Sprintf("ok %s: %d entries", report.Path, report.Entries))
	case fault.Line == 0:
		lines = append(lines, fmt.Sprintf("FAILED %s: %s", report.Path, fault.Problem))
	default:
		lines = append(lines, fmt.Sprintf("FAILED %s: line %d: %s", report.Path, fault.Line, fault.Problem))
	}
	if report.TornLine != 0 {
		lines = append(lines, fmt.Sprintf("  line %d is torn: a write was cut short, and the next append repairs it", report.TornLine))
	}
	for _, note := range report.Notes {
		lines = append(lines, "  "+note)
	}
	for i, line := range lines {
		lines[i] = display.Escape(line)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func newLogTipsCommand(scope *logScope) *cobra.Command {
	return &cobra.Command{
		Use:   "tips",
		Short: "Print each log's last hash, to keep elsewhere",
		Long: `Print each log's last entry number and hash, as a line of JSON.

Keep them where this machine can't change them. 'jail log --verify --tips FILE'
then shows whether a log was cut short, rewritten or removed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := scope.resolve(); err != nil {
				return err
			}
			paths, err := scope.logs()
			for _, path := range paths {
				tip, tipErr := audit.TipOf(path)
				if tipErr == nil && tip.Hash != "" {
					tipErr = json.NewEncoder(cmd.OutOrStdout()).Encode(tip)
				}
				err = errors.Join(err, tipErr)
			}
			return err
		},
	}
}
