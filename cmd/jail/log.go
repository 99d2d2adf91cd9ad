package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/profiles"
)

func newLogCommand() *cobra.Command {
	scope := new(logScope)
	cmd := newLogViewCommand("log", scope)
	cmd.PersistentFlags().StringVar(&scope.workspace, "workspace", "", "the project's `DIR` (default: the nearest folder with .git or .jail)")
	cmd.PersistentFlags().BoolVar(&scope.all, "all", false, "take the logs of every workspace")
	alias := newLogViewCommand("audit", scope)
	alias.Short, alias.Example = "The same as 'jail log'", ""
	cmd.AddCommand(alias, newLogExportCommand(scope), newLogPruneCommand(scope), newLogTipsCommand(scope))
	return cmd
}

// A logScope is the logs that a command is about.
type logScope struct {
	workspace string
	all       bool

	dataDir string
	project audit.Project
}

func (s *logScope) resolve() error {
	policy, err := profiles.Load(profiles.Options{Workspace: s.workspace})
	if err != nil {
		return err
	}
	s.dataDir, s.project = policy.DataDir(), audit.ProjectIn(policy.DataDir(), policy.ProjectID())
	return nil
}

func (s *logScope) projects() ([]audit.Project, error) {
	if s.all {
		return audit.Projects(s.dataDir)
	}
	return []audit.Project{s.project}, nil
}

func (s *logScope) logs() (paths []string, err error) {
	projects, err := s.projects()
	for _, project := range projects {
		logs, listErr := project.Logs()
		paths, err = append(paths, logs...), errors.Join(err, listErr)
	}
	return paths, err
}

// sessionLogs finds a session's log in this workspace or, since a named
// session keeps its own workspace, failing that in any.
func (s *logScope) sessionLogs(session string) ([]string, error) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return !errors.Is(err, fs.ErrNotExist)
	}
	if own := s.project.Path(session); !s.all && exists(own) {
		return []string{own}, nil
	}
	projects, err := audit.Projects(s.dataDir)
	var paths []string
	for _, project := range projects {
		if path := project.Path(session); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// logView is the flags of 'jail log' itself.
type logView struct {
	*logScope
	files                         []string
	session, tips                 string
	filter                        audit.Filter
	last                          int
	json, follow, verbose, verify bool
}

func newLogViewCommand(name string, scope *logScope) *cobra.Command {
	view := logView{logScope: scope}
	cmd := &cobra.Command{
		Use:   name + " [flags] [FILE...]",
		Short: "Read or verify the audit log",
		Long: `Print this workspace's audit log in order of time, or verify it.

--verify exits with 0 if the logs are intact, and 1 if they are not.`,
		Example: "  jail log --last 20\n  jail log --decision deny --follow\n  jail log --verify",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, files []string) error {
			view.files = files
			if err := view.check(cmd.Flags()); err != nil {
				return err
			}
			if view.verify || view.tips != "" {
				return view.verifyLogs(cmd)
			}
			return view.print(cmd)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&view.session, "session", "", "only the session `ID`")
	flags.StringVar(&view.filter.Agent, "agent", "", "only the agent with this `NAME` or agent_id")
	flags.StringVar(&view.filter.Decision, "decision", "", "only this `DECISION`, such as allow or deny")
	flags.StringVar(&view.filter.Action, "action", "", "only this `ACTION`, such as ToolCallBlocked")
	flags.Func("since", "only from this `TIME` on: an age such as 2h or 7d, a date, or RFC 3339", setMoment(&view.filter.Since))
	flags.IntVarP(&view.last, "last", "n", 0, "only the last `N` entries")
	flags.BoolVarP(&view.follow, "follow", "f", false, "go on printing entries as they are written")
	flags.BoolVar(&view.json, "json", false, "print one JSON object a line")
	flags.BoolVarP(&view.verbose, "verbose", "v", false, "print every detail, and the hashes")
	flags.BoolVar(&view.verify, "verify", false, "check hashes, sequence numbers and links")
	flags.StringVar(&view.tips, "tips", "", "verify against the tips in `FILE` too, which shows truncation")
	return cmd
}

func (v *logView) check(flags *pflag.FlagSet) error {
	if v.last < 0 {
		return errors.New("--last takes a number from 0")
	}
	if v.verify || v.tips != "" {
		for _, name := range []string{"agent", "decision", "action", "since", "last", "follow"} {
			if flags.Changed(name) {
				return fmt.Errorf("--verify checks whole logs, so leave out --%s", name)
			}
		}
	}
	if flags.Changed("session") {
		if len(v.files) > 0 {
			return errors.New("give --session or files, not both")
		}
		if err := audit.CheckSession(v.session); err != nil {
			return err
		}
	}
	for _, file := range v.files {
		if info, err := os.Stat(file); err != nil {
			return fmt.Errorf("%w; see 'jail log --help'", err)
		} else if info.IsDir() {
			return fmt.Errorf("%s is a folder; name the .jsonl files in it", display.Escape(file))
		}
	}
	// Named files can be read whatever is wrong with this folder's settings.
	if err := v.resolve(); err != nil && len(v.files) == 0 {
		return err
	}
	return nil
}

func (v *logView) paths() ([]string, error) {
	if len(v.files) > 0 {
		return slices.Clone(v.files), nil
	}
	if v.session == "" {
		return v.logs()
	}
	paths, err := v.sessionLogs(v.session)
	if err == nil && len(paths) == 0 && !v.follow && v.tips == "" {
		return nil, fmt.Errorf("session %q has no log; see 'jail session list'", v.session)
	}
	return paths, err
}

func (v *logView) print(cmd *cobra.Command) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	show := func(entry audit.Entry) error {
		_, err := out.WriteString(v.format(entry) + "\n")
		if v.follow {
			return out.Flush()
		}
		return err
	}
	reader := audit.Reader{Logs: v.paths, Filter: v.filter, Warn: warnOn(cmd)}
	if cmd.Flags().Changed("last") {
		entries, err := reader.Last(v.last)
		for _, entry := range entries {
			err = errors.Join(err, show(entry))
		}
		if err != nil || !v.follow {
			return errors.Join(err, out.Flush())
		}
	}
	if v.follow {
		return reader.Follow(cmd.Context(), show)
	}
	return errors.Join(reader.Read(show), out.Flush())
}

func warnOn(cmd *cobra.Command) func(error) {
	return func(err error) { display.Printf(cmd.ErrOrStderr(), "%s", display.Escape(err.Error())) }
}

// setMoment reads an age, a UTC date or a time.
func setMoment(moment *time.Time) func(string) error {
	return func(text string) error {
		age, err := time.ParseDuration(text)
		if days, found := strings.CutSuffix(text, "d"); found {
			var count uint64
			count, err = strconv.ParseUint(days, 10, 16)
			age = time.Duration(count) * 24 * time.Hour
		}
		if err == nil && age >= 0 {
			*moment = time.Now().Add(-age)
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339} {
			if *moment, err = time.Parse(layout, text); err == nil {
				return nil
			}
		}
		return errors.New("write an age such as 90m or 30d, a date such as 2026-01-31, or an RFC 3339 time")
	}
}
