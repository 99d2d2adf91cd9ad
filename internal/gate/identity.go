package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/jail-sandbox/jail/internal/govpolicy"
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/internal/statefile"
	"github.com/jail-sandbox/jail/profiles"
)

// DefaultAgent is the name of an agent that was given none.
const DefaultAgent = "default"

// A Ring is a level of privilege. Rings 1 and 2 may use every tool.
type Ring int

// readOnlyRing may only read and list files.
const readOnlyRing Ring = 3

func ringOf(trust float64, thresholds govpolicy.Thresholds) Ring {
	switch {
	case trust >= thresholds.Ring1:
		return 1
	case trust >= thresholds.Ring2:
		return 2
	}
	return readOnlyRing
}

func (r Ring) permits(tool Tool) bool {
	return r < readOnlyRing || tool == ReadFile || tool == ListFiles
}

func identityOf(agent, session string) string { return "did:jail:" + agent + ":" + session }

// trustOf gives an agent's score. A flag may name any score only where nobody
// has configured one and the default grants every tool already.
func trustOf(policy *profiles.Policy, thresholds govpolicy.Thresholds, agent string, flag *float64) (trust float64, warning string, err error) {
	trust, configured := policy.TrustScore(agent)
	if !configured {
		trust = thresholds.DefaultTrust
		configured = thresholds.DefaultTrustSet || ringOf(trust, thresholds) == readOnlyRing
	}
	switch {
	case flag == nil:
		return trust, "", nil
	case !(*flag >= 0 && *flag <= 1):
		return 0, "", fmt.Errorf("--trust %v: a trust score is from 0 to 1", *flag)
	case configured && *flag > trust:
		return trust, fmt.Sprintf("--trust %v is ignored: it cannot raise the score of %s, which is %v", *flag, agent, trust), nil
	}
	return *flag, "", nil
}

func formatScore(score float64) string { return strconv.FormatFloat(score, 'g', -1, 64) }

func (g *Gate) registration(trust float64) session.Note {
	return session.Note{AgentID: g.Identity(), Action: agentRegistered, Decision: decisionAllow, Detail: map[string]string{
		"agent": g.rules.agent, "trust": formatScore(trust), "ring": strconv.Itoa(int(ringOf(trust, g.rules.files.Thresholds))),
	}}
}

// registerUnnamed registers an agent once in the day's shared log. A run that
// names neither a session nor an agent has none to register, and pays nothing.
func (g *Gate) registerUnnamed() error {
	if g.named || g.config.Agent == "" || g.log == nil {
		return nil
	}
	policy, day := g.config.Policy, g.rules.session
	marker := filepath.Join(policy.DataDir(), "agents", policy.ProjectID(), g.rules.agent)
	registered := func() bool {
		last, _ := os.ReadFile(marker) // With no marker, it was never registered.
		return string(last) == day
	}
	if registered() {
		return nil
	}
	lock, err := statefile.Lock(marker)
	if err != nil {
		return g.afterLogging(err)
	}
	if registered() {
		return g.afterLogging(lock.Unlock())
	}
	note := g.registration(g.rules.trust)
	if err = g.appendNote(note); err == nil {
		_, err = lock.WriteAt([]byte(day), 0)
	}
	_ = lock.Unlock() // Closing releases it in any case.
	g.announce(note)
	return g.afterLogging(err)
}
