// Package gate is the one decision that every side effect passes.
//
// [Gate.Decide] weighs, in order: the session's stop, the agent's ring, the
// guard and the rules, policy files, hooks, the mode, and an approval. Each of
// them can refuse, and none can lift another's refusal.
package gate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/classifier"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/profiles"
)

// Config says whose actions a gate judges, and how it reaches the outside.
type Config struct {
	Policy *profiles.Policy
	// Session names the session. If it is empty, approvals and counters last
	// as long as the gate, and nothing ever stops it.
	Session string
	// Agent is "default" if empty.
	Agent string
	// Trust, if set, can lower the agent's configured score.
	Trust *float64
	// Approver is nil if there is nobody to ask.
	Approver approval.Approver
	// Events and Warn may be nil. They may be called concurrently.
	Events func(Event)
	Warn   func(string)
	// Environ holds the classifier's key, and is scrubbed for hooks. It is the
	// process's own if nil.
	Environ []string
	// Nested says that this process is inside another jail, which keeps the
	// log and puts the data directory out of reach.
	Nested bool
	// Clock is [time.Now] if nil.
	Clock func() time.Time
}

// A Gate judges one agent's actions. It is safe for concurrent use, also with
// other gates and processes in the same session.
type Gate struct {
	config Config
	rules  *rulebook
	store  *session.Store
	// named says that state is on disk, and that the session can be stopped.
	named bool

	// log is nil if it could not be opened.
	log        *audit.Log
	logFailing atomic.Bool

	registerForDay func() error
	classifier     func() (*classifier.Client, error)
}

// Open returns a gate, and starts its named session if the ID is new.
func Open(config Config) (*Gate, error) {
	if config.Policy == nil {
		return nil, errors.New("a gate needs a policy")
	}
	if config.Clock == nil {
		config.Clock = time.Now
	}
	g := &Gate{config: config, store: &session.Store{}, named: config.Session != "" && !config.Nested}
	g.registerForDay = sync.OnceValue(g.registerUnnamed)
	g.classifier = sync.OnceValues(g.newClassifier)
	var err error
	if g.rules, err = newRulebook(config.Policy, config.Agent, config.Trust); err != nil {
		return nil, err
	}
	for _, warning := range g.rules.files.Warnings {
		g.warn(warning)
	}
	g.rules.session = cmp.Or(config.Session, audit.DailySession(time.Now()))
	switch {
	case g.named:
		err = g.openSession()
	case !config.Nested:
		err = g.openLog(config.Policy.ProjectID())
	}
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Gate) openSession() (err error) {
	policy, id := g.config.Policy, g.config.Session
	if g.store, err = session.Named(policy.DataDir(), id); err != nil {
		return err
	}
	if err := audit.CheckSession(id); err != nil {
		return err
	}
	var project string
	err = g.store.Update(func(state *session.State, _ func() error) error {
		if state.ID == "" {
			state.ID, state.Started = id, g.now()
			state.Workspace, state.Project = policy.Workspace(), policy.ProjectID()
		}
		// A session keeps one chain, whichever workspace a later run names.
		project = state.Project
		return nil
	})
	if err != nil {
		return fmt.Errorf("session %s: %w", id, err)
	}
	return g.openLog(project)
}

func (g *Gate) openLog(project string) (err error) {
	g.log, err = audit.Open(g.config.Policy.DataDir(), project, g.rules.session)
	return g.afterLogging(err)
}

// Close closes the log.
func (g *Gate) Close() error {
	if g.log == nil {
		return nil
	}
	return g.log.Close()
}

// Identity is the agent's name in the log: did:jail:<agent>:<session>.
func (g *Gate) Identity() string { return g.rules.identity() }

func (g *Gate) now() time.Time { return g.config.Clock().UTC() }

func (g *Gate) environ() []string {
	if g.config.Environ == nil {
		return os.Environ()
	}
	return g.config.Environ
}

func (g *Gate) warn(message string) {
	if g.config.Warn != nil {
		g.config.Warn(message)
	}
}
