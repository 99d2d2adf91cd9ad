package launcher

import (
	"context"
	"os"

	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/front"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

// Config describes a [Sandbox]. The zero value gives what the jail program
// gives in the current folder, with nobody to ask. Its functions may be called
// concurrently.
type Config struct {
	// Policy comes from [profiles.Load]. If nil, it is loaded with no options.
	Policy *profiles.Policy
	// Session names a session, whose log, approvals and counters are shared
	// with every other sandbox and process that names it.
	Session string
	// Agent names who is acting. With a name, output that does not go to a
	// terminal is screened for prompt injection.
	Agent string
	// Trust, if set, can lower the agent's trust score.
	Trust *float64
	// Approve stands for a person. If nil, whatever needs one is refused.
	Approve func(context.Context, Question) (Answer, error)
	// Warn is told of doubtful settings, and of weaker protection before a
	// command starts. If nil, the latter is part of the [Report]'s explanation.
	Warn func(message string)
	// NoNamespaces makes Linux behave as in a locked-down container.
	NoNamespaces bool

	frontSocket
}

type frontSocket = front.Socket

// A Sandbox starts commands under one policy. It is safe for concurrent use.
type Sandbox struct {
	config Config
	gate   *gate.Gate
	// canAsk says whether a question could reach anyone just now.
	canAsk func() bool
	// screens says that commands' output is screened for prompt injection.
	screens bool
	// shell is [front.Link.Shell].
	shell []string
	// enclosing is set inside another jail.
	enclosing *profiles.Summary
}

// New returns a sandbox. Close it when its last command has been waited for.
func New(config Config) (*Sandbox, error) {
	link := front.LinkIn(config.frontSocket)
	var err error
	if config.Policy == nil {
		if config.Policy, err = front.LoadPolicy(profiles.Options{}, config.Session); err != nil {
			return nil, err
		}
	}
	s := &Sandbox{config: config, canAsk: link.Reachable, shell: link.Shell}
	s.screens = link.Screening == front.ScreenAlways || link.Screening == front.ScreenForAgents && config.Agent != ""
	if summary, inside := backends.Enclosing(); inside {
		s.enclosing = &summary
	}
	if config.Approve != nil {
		link.Approver = approverOf(config.Approve)
	}
	if s.canAsk == nil {
		s.canAsk = func() bool { return link.Approver != nil }
	}
	for _, warning := range config.Policy.Warnings() {
		s.warn(warning)
	}
	s.gate, err = gate.Open(gate.Config{
		Policy: config.Policy, Session: config.Session, Agent: config.Agent, Trust: config.Trust,
		Approver: link.Approver, Events: link.Events, Warn: config.Warn, Nested: s.enclosing != nil,
	})
	if err != nil {
		return nil, err
	}
	link.Gate, link.Proxy = s.gate, s.newProxy
	link.Denied = func(denial sandbox.Denial) error {
		return s.gate.Record(entryDenied, decisionDeny, denialDetail(denial))
	}
	return s, nil
}

func (s *Sandbox) newProxy(policy *profiles.Policy) *netproxy.Server {
	log := &journal{gate: s.gate, fail: func(err error) { s.warn(err.Error()) }}
	return netproxy.New(netproxy.Config{Policy: policy, Environ: os.Environ(), Observe: log.connection})
}

// Close releases the audit log.
func (s *Sandbox) Close() error { return s.gate.Close() }

func (s *Sandbox) warn(message string) {
	if s.config.Warn != nil {
		s.config.Warn(message)
	}
}
