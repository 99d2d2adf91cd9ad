package front

import (
	"github.com/jail-sandbox/jail/internal/session"
	"github.com/jail-sandbox/jail/profiles"
)

// LoadPolicy is [profiles.Load] for a run in a session, which may be unnamed.
// A named one keeps the workspace that it started with.
func LoadPolicy(options profiles.Options, sessionID string) (*profiles.Policy, error) {
	policy, err := profiles.Load(options)
	if err != nil || sessionID == "" {
		return policy, err
	}
	workspace, started := session.Workspace(policy.DataDir(), sessionID)
	if !started || workspace == policy.Workspace() {
		return policy, nil
	}
	options.SessionWorkspace = workspace
	return profiles.Load(options)
}
