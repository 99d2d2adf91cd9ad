// Package why explains what the sandbox would do, by asking the same judges
// that a run asks. It changes no file and sends no packet.
package why

import (
	"os"
	"strings"

	"github.com/jail-sandbox/jail/internal/protect"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

// An Answer says whether an action is allowed, and by which rule.
type Answer struct {
	Action  string `json:"action"`
	Target  string `json:"target"`
	Allowed bool   `json:"allowed"`
	Rule    string `json:"rule"`
	Source  string `json:"source"`
	Fix     string `json:"fix,omitempty"`
	Note    string `json:"note,omitempty"`
}

const builtIn = "built-in"

func answer(policy *profiles.Policy, action, target string, d profiles.Decision) Answer {
	a := Answer{Action: action, Target: target, Allowed: d.Allowed, Rule: d.Rule, Source: d.Source, Fix: d.Fix}
	if !*policy.Settings().Sandbox.Enabled {
		a.Note = "sandbox.enabled is false, so commands are not held to this"
	}
	return a
}

// Read explains reading a path.
func Read(policy *profiles.Policy, path string) Answer {
	path = policy.Resolve(path)
	return answer(policy, "read", path, policy.Read(path))
}

// Socket explains connecting to one of the host's Unix sockets.
func Socket(policy *profiles.Policy, path string) Answer {
	path = policy.Resolve(path)
	return answer(policy, "connect", path, policy.UnixSocket(path))
}

// Write explains changing a path, or creating it if it doesn't exist.
func Write(policy *profiles.Policy, path string) Answer {
	path = policy.Resolve(path)
	decision := policy.Write(path)
	a := answer(policy, "write", path, decision)
	change := protect.Change{Op: protect.Create, Path: path}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		change.Op, change.IsDir = protect.Metadata, true
	} else if err == nil {
		change.Op, change.Links = protect.Modify, linkCount(info)
	}
	switch ruling := protect.New(policy, silence{}).Judge(change); {
	case ruling.Denial != nil && a.Allowed:
		a.Allowed, a.Rule, a.Source, a.Fix = false, ruling.Denial.Rule, builtIn, ruling.Denial.Fix
	case ruling.Stage && a.Allowed:
		a.Note = "its content is checked before it lands"
	case ruling.Stage || decision.Ground == profiles.ProtectedGit && ruling.Denial != nil && change.Op == protect.Modify && isConfig(decision):
		if policy.Files().GitConfig == profiles.GitConfigInertKeys {
			a.Note = "content that can't make git run anything is let through, such as user.name"
		}
	case ruling.Denial == nil && !a.Allowed && !change.IsDir:
		a.Allowed, a.Rule, a.Fix = true, "an exception to: "+a.Rule, ""
	}
	return a
}

func isConfig(decision profiles.Decision) bool { return strings.HasSuffix(decision.Anchor, "/config") }

type silence struct{}

func (silence) Denied(sandbox.Denial) {}

func (silence) Notice(string) {}
