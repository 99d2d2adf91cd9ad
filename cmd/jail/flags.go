package main

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jail-sandbox/jail/internal/front"
	"github.com/jail-sandbox/jail/profiles"
)

// runFlags holds the flags of a run.
type runFlags struct {
	// settings is the flags' own layer of the policy.
	settings     profiles.Settings
	workspace    string
	settingsFile string

	// session and agent default to JAIL_SESSION and JAIL_AGENT.
	session string
	agent   string
	// trust is nil unless --trust was given.
	trust *float64

	noNamespaces bool
	snapshot     bool
	traceReads   bool
	report       string
	quiet        bool
	verbose      bool
}

func (f *runFlags) register(set *pflag.FlagSet) {
	set.SortFlags = false
	sandbox, permissions := &f.settings.Sandbox, &f.settings.Permissions
	files, network := &sandbox.Filesystem, &sandbox.Network

	set.StringVar(&f.workspace, "workspace", "", "the project's `DIR` (default: the nearest folder with .git or .jail)")
	set.StringVar(&f.settingsFile, "settings", "", "a further settings `FILE`")
	set.VarP((*repeated)(&f.settings.Profiles), "profile", "p", "apply the built-in profile `NAME` (see 'jail profile list')")
	set.StringVar((*string)(&permissions.DefaultMode), "mode", "", "the `MODE`: default, strict, dontAsk, plan, auto or bypassPermissions")

	set.Var((*repeated)(&files.AllowWrite), "allow-write", "let the command change `PATH`")
	set.Var((*repeated)(&files.DenyWrite), "deny-write", "keep `PATH` read-only")
	set.Var((*repeated)(&files.AllowRead), "allow-read", "let the command read `PATH` in a secret store")
	set.Var((*repeated)(&files.DenyRead), "deny-read", "keep `PATH` unreadable")
	set.Var((*repeated)(&network.AllowedDomains), "allow-domain", "allow `ENTRY`: a host, *.domain, * or an IP address, with an optional :port")
	set.Var((*repeated)(&network.DeniedDomains), "deny-domain", "refuse `ENTRY`, whatever allows it")
	set.Func("allow-local-port", "allow port `N` on the host's loopback", appendPort(&network.AllowLocalPorts))
	set.Func("publish", "make the run's `PORT` reachable from the host's loopback", appendPort(&network.PublishPorts))
	set.Var((*repeated)(&network.AllowUnixSockets), "allow-unix-socket", "allow the host's Unix socket at `PATH`")
	set.Var((*repeated)(&sandbox.Env.Keep), "keep-env", "pass on the variable `NAME` although it looks like a credential")
	set.Func("env", "set `NAME=VALUE` for the command", f.setVariable)
	set.Var((*repeated)(&permissions.Allow), "allow", "allow what `RULE` matches, such as 'Bash(npm test *)'")
	set.Var((*repeated)(&permissions.Ask), "ask", "ask before what `RULE` matches")
	set.Var((*repeated)(&permissions.Deny), "deny", "refuse what `RULE` matches")

	set.StringVar(&sandbox.Backend, "backend", "", "the back end's `NAME`: auto, landlock, bwrap or seatbelt")
	set.BoolVar(&f.noNamespaces, "no-namespaces", false, "behave as in a locked-down container")
	set.StringVar(&f.session, "session", "", "the named session's `ID`")
	set.StringVar(&f.agent, "agent", "", "the agent's `NAME`")
	set.Func("trust", "lower the agent's trust to `SCORE`, from 0 to 1", f.setTrust)
	set.Func("timeout", "end the run after `DURATION`, such as 10m", setText(&sandbox.Limits.Timeout))
	set.Func("max-memory", "limit the run's memory to `SIZE`, such as 4GiB", setText(&sandbox.Limits.Memory))
	set.Func("max-procs", "limit the run to `N` processes and threads", setCount(&sandbox.Limits.Processes))
	set.BoolVar(&f.snapshot, "snapshot", false, "record changes to the workspace for 'jail diff' and 'jail undo'")
	set.BoolVar(&f.traceReads, "trace-reads", false, "explain refused reads too, at some cost")
	set.StringVar(&f.report, "report", "", "write a JSON report of the run to `FILE`")
	set.BoolVarP(&f.quiet, "quiet", "q", false, "print no warnings or explanations")
	set.BoolVarP(&f.verbose, "verbose", "v", false, "say what confines the run")

	// Set after registering, so that --help doesn't show them as defaults.
	f.session, f.agent = os.Getenv("JAIL_SESSION"), os.Getenv("JAIL_AGENT")
}

// options returns what [profiles.Load] needs to see these flags.
func (f *runFlags) options() profiles.Options {
	return profiles.Options{Workspace: f.workspace, SettingsFile: f.settingsFile, Flags: f.settings}
}

// policy resolves the flags and every settings file.
func (f *runFlags) policy() (*profiles.Policy, error) {
	return front.LoadPolicy(f.options(), f.session)
}

// policyWithWarnings is for the subcommands that run nothing.
func (f *runFlags) policyWithWarnings(cmd *cobra.Command) (*profiles.Policy, error) {
	policy, err := f.policy()
	if err == nil && !f.quiet {
		printSettingsWarnings(cmd, policy.Warnings())
	}
	return policy, err
}

func (f *runFlags) setVariable(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return fmt.Errorf("write NAME=VALUE, or use --keep-env %s to pass on your own value", cmp.Or(name, "NAME"))
	}
	env := &f.settings.Sandbox.Env
	if env.Set == nil {
		env.Set = map[string]string{}
	}
	env.Set[name] = value
	return nil
}

func (f *runFlags) setTrust(text string) error {
	score, err := strconv.ParseFloat(text, 64)
	if inRange := 0 <= score && score <= 1; err != nil || !inRange {
		return errors.New("a trust score is a number from 0 to 1")
	}
	f.trust = &score
	return nil
}

// repeated is pflag's string array, less the 4 KB that it takes to print each default.
type repeated []string

func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

func (r *repeated) String() string { return strings.Join(*r, ",") }

func (*repeated) Type() string { return "stringArray" }

func appendPort(ports *[]uint16) func(string) error {
	return func(text string) error {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return errors.New("a port is a number from 1 to 65535")
		}
		*ports = append(*ports, uint16(port))
		return nil
	}
}

func setCount(count *int) func(string) error {
	return func(text string) (err error) {
		if *count, err = strconv.Atoi(text); err != nil || *count < 1 {
			return errors.New("give a whole number from 1 up")
		}
		return nil
	}
}

func setText(target encoding.TextUnmarshaler) func(string) error {
	return func(text string) error { return target.UnmarshalText([]byte(text)) }
}
