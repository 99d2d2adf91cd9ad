package serve

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/front"
	"github.com/jail-sandbox/jail/launcher"
)

// A commandRequest is a script or a program, and the terms to run it on.
type commandRequest struct {
	terms
	Command string   `json:"command"`
	Argv    []string `json:"argv"`
	Dir     string   `json:"dir"`
}

// A command has passed every check that a status could still report.
type command struct {
	*launcher.Cmd
	server         *Server
	line, identity string
	session        string
	warnings       warnings
	close          func()
}

// prepare is followed by close.
func (s *Server) prepare(ctx context.Context, caller *grant, request commandRequest) (*command, error) {
	if (request.Command == "") == (len(request.Argv) == 0) {
		return nil, badRequest(`give either "command", a line of shell, or "argv", a program and its arguments`)
	}
	config, err := s.configure(caller, request.terms)
	if err != nil {
		return nil, err
	}
	if request.Dir != "" && !filepath.IsAbs(request.Dir) {
		request.Dir = filepath.Join(config.Policy.Workspace(), request.Dir)
	}
	leave, err := occupy(s.commands, "commands at once")
	if err != nil {
		return nil, err
	}
	c := &command{server: s, line: request.Command, session: config.Session}
	config.Warn = c.warnings.add
	link := &front.Link{Approver: &s.desk, Reachable: s.desk.isAttended, Screening: front.ScreenAlways}
	link.Join(&config)
	box, err := launcher.New(config)
	if err != nil {
		leave()
		return nil, err
	}
	c.identity = link.Gate.Identity()
	c.close = func() {
		defer leave()
		if err := box.Close(); err != nil {
			s.warn(err.Error())
		}
	}
	if c.Cmd = box.Script(ctx, request.Command); len(request.Argv) > 0 {
		c.Cmd, c.line = box.Command(ctx, request.Argv[0], request.Argv[1:]...), display.ShellQuote(request.Argv...)
	}
	c.Dir, c.Env = request.Dir, s.config.Options.Environ
	return c, nil
}

// run runs the command, with its output on show to those who follow events.
func (c *command) run(stdout, stderr io.Writer) *launcher.Report {
	shown := c.server.output.open(c.session, c.identity, c.line)
	c.Stdout, c.Stderr = io.MultiWriter(shown, stdout), io.MultiWriter(shown, stderr)
	report := c.finish()
	shown.end(report.ExitCode)
	return report
}

// finish runs the command with the streams that it has been given.
func (c *command) finish() *launcher.Report {
	report, _ := c.Run() // The report holds the error's text.
	for _, warning := range c.warnings.all() {
		if !slices.Contains(report.Notices, warning) {
			report.Notices = append(report.Notices, warning)
		}
	}
	return report
}

// warnings collects what the command line would print.
type warnings struct {
	mu    sync.Mutex
	lines []string
}

func (w *warnings) add(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, line)
}

func (w *warnings) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.lines)
}
