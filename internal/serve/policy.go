package serve

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/launcher"
	"github.com/jail-sandbox/jail/profiles"
)

// terms are the parts of a request that decide its policy.
type terms struct {
	Workspace string        `json:"workspace"`
	Session   string        `json:"session"`
	Agent     string        `json:"agent"`
	Trust     *float64      `json:"trust"`
	Mode      profiles.Mode `json:"mode"`
	Timeout   timeout       `json:"timeout"`
	Flags     *ruleFlags    `json:"flags"`
}

// A timeout is written as "10m", or as a number of seconds.
type timeout struct{ profiles.Duration }

func (t *timeout) UnmarshalJSON(text []byte) error {
	if text = bytes.Trim(text, `"`); len(text) == 0 || string(text) == "null" {
		return nil
	}
	if err := t.UnmarshalText(text); err != nil {
		return fmt.Errorf("timeout: %w", err)
	}
	return nil
}

// ruleFlags stand for the command line's flags of the same names.
type ruleFlags struct {
	Profile     []string `json:"profile"`
	Allow       []string `json:"allow"`
	Ask         []string `json:"ask"`
	Deny        []string `json:"deny"`
	AllowRead   []string `json:"allow_read"`
	DenyRead    []string `json:"deny_read"`
	AllowWrite  []string `json:"allow_write"`
	DenyWrite   []string `json:"deny_write"`
	AllowDomain []string `json:"allow_domain"`
	DenyDomain  []string `json:"deny_domain"`
}

func (f *ruleFlags) addTo(layer *profiles.Settings) {
	rules, files, network := &layer.Permissions, &layer.Sandbox.Filesystem, &layer.Sandbox.Network
	for list, more := range map[*[]string][]string{
		&layer.Profiles: f.Profile, &rules.Allow: f.Allow, &rules.Ask: f.Ask, &rules.Deny: f.Deny,
		&files.AllowRead: f.AllowRead, &files.DenyRead: f.DenyRead, &files.AllowWrite: f.AllowWrite, &files.DenyWrite: f.DenyWrite,
		&network.AllowedDomains: f.AllowDomain, &network.DeniedDomains: f.DenyDomain,
	} {
		*list = slices.Concat(*list, more)
	}
}

// autonomy orders the modes by how much runs with no person. It is negative for
// what is no mode.
func autonomy(mode profiles.Mode) int {
	if mode == "acceptEdits" || mode == "manual" {
		mode = profiles.ModeDefault
	}
	return slices.Index([]profiles.Mode{
		profiles.ModePlan, profiles.ModeDontAsk, profiles.ModeStrict, profiles.ModeDefault, profiles.ModeAuto, profiles.ModeBypass,
	}, mode)
}

// configure turns a request's terms into a sandbox's, as far as its token may.
func (s *Server) configure(caller *grant, t terms) (launcher.Config, error) {
	config := s.config.Sandbox
	config.Session, config.Agent = cmp.Or(t.Session, config.Session), cmp.Or(t.Agent, config.Agent)
	if err := t.check(); err != nil {
		return config, badRequest("%v", err)
	}
	if t.Trust != nil && (config.Trust == nil || *t.Trust < *config.Trust) {
		config.Trust = t.Trust
	}
	options, err := s.place(caller, t.Workspace, config.Session)
	if err != nil {
		return config, err
	}
	if caller.Scope != scopeOwner {
		if err := t.checkNarrows(options); err != nil {
			return config, err
		}
	}
	flags := &options.Flags
	flags.Permissions.DefaultMode = cmp.Or(t.Mode, flags.Permissions.DefaultMode)
	flags.Sandbox.Limits.Timeout = cmp.Or(t.Timeout.Duration, flags.Sandbox.Limits.Timeout)
	if t.Flags != nil {
		t.Flags.addTo(flags)
	}
	config.Policy, err = loadPolicy(options)
	return config, err
}

func loadPolicy(options profiles.Options) (*profiles.Policy, error) {
	policy, err := profiles.Load(options)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	return policy, nil
}

func (t terms) check() error {
	switch {
	case t.Mode != "" && autonomy(t.Mode) < 0:
		return fmt.Errorf("%.40q is no mode; use default, strict, dontAsk, plan, auto or bypassPermissions", t.Mode)
	case t.Trust != nil && (*t.Trust < 0 || *t.Trust > 1):
		return errors.New("trust is a score from 0 to 1")
	}
	return cmp.Or(session.CheckID(cmp.Or(t.Session, "unnamed")), session.CheckAgent(cmp.Or(t.Agent, "unnamed")))
}

// checkNarrows refuses terms that would give more than the owner's settings do.
func (t terms) checkNarrows(options profiles.Options) error {
	switch {
	case t.Flags != nil:
		return forbidden("a scoped token cannot change rules or settings; leave out \"flags\"")
	case autonomy(t.Mode) > autonomy(profiles.ModeDefault):
		return forbidden("a scoped token cannot switch to %s mode", t.Mode)
	case t.Mode == "" && t.Timeout.Duration == 0:
		return nil
	}
	switch configured, err := loadPolicy(options); {
	case err != nil:
		return err
	case autonomy(t.Mode) > autonomy(configured.Mode()):
		return forbidden("a scoped token cannot switch from %s to the looser %s mode", configured.Mode(), t.Mode)
	case configured.Settings().Sandbox.Limits.Timeout > 0 && t.Timeout.Duration > configured.Settings().Sandbox.Limits.Timeout:
		limit, _ := configured.Settings().Sandbox.Limits.Timeout.MarshalText() // It never fails.
		return forbidden("a scoped token cannot raise the timeout above the configured %s", limit)
	}
	return nil
}

// place picks the workspace: the one named, else the session's, else the
// daemon's. To name one is to make it writable, so a scoped token can't name
// just any.
func (s *Server) place(caller *grant, named, sessionID string) (options profiles.Options, err error) {
	options = s.config.Options
	inherited, started := session.Workspace(s.dataDir, sessionID)
	if !started {
		inherited = s.workspace
	}
	workspace := inherited
	if named != "" {
		if workspace, err = resolveFolder("workspace", named); err != nil {
			return options, err
		}
	}
	switch {
	case named != "" && (caller.Scope == scopeOwner || slices.Contains(caller.Workspaces, workspace)):
		options.Workspace = workspace
	case workspace == s.workspace:
	case workspace == inherited:
		options.Workspace, options.SessionWorkspace = "", workspace
	default:
		return options, forbidden("this token cannot use the workspace %q; the owner can issue one that lists it in \"workspaces\"", named)
	}
	return options, nil
}

func resolveFolder(field, path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", badRequest("%s %.200q is relative; give an absolute path", field, path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", badRequest("%s %.200q is not a folder; create it, or name another", field, path)
	}
	return resolved, nil
}

// gateConfig is [Server.configure] for what runs no command.
func (s *Server) gateConfig(caller *grant, t terms) (gate.Config, error) {
	// A session can still be read and ended once its workspace is gone.
	if workspace, started := session.Workspace(s.dataDir, t.Session); started && t.Workspace == "" {
		if _, err := os.Stat(workspace); err != nil {
			t.Workspace = s.workspace
		}
	}
	config, err := s.configure(caller, t)
	return gate.Config{
		Policy: config.Policy, Session: config.Session, Agent: config.Agent, Trust: config.Trust, Approver: &s.desk,
	}, err
}

// useGate opens a session's gate for one job.
func (s *Server) useGate(caller *grant, t terms, job func(*gate.Gate) error) error {
	config, err := s.gateConfig(caller, t)
	if err != nil {
		return err
	}
	g, err := gate.Open(config)
	if err != nil {
		return err
	}
	return errors.Join(job(g), g.Close())
}
