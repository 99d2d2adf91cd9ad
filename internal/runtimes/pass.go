package runtimes

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/approval"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/statefile"
	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// A pass carries a person's yes from the hook to the one run of that command.
// It is a file in the data directory, out of every command's reach. If the
// person says no, the command never arrives, and the hook revokes the pass
// before the same command can come again.
type pass string

const passLifetime = time.Hour

func passFor(policy *profiles.Policy, session, script string) pass {
	return pass(filepath.Join(policy.DataDir(), "passes", digest(session, script)))
}

// revoke reports whether there was a pass. Only one caller can hear yes.
func (p pass) revoke() bool { return os.Remove(string(p)) == nil }

// issue keeps what the person is told, so that a yes answers nothing else.
func (p pass) issue(reasons []verdict.Reason) error {
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(string(p)), "*"))
	for _, other := range others {
		if !pass(other).isFresh() {
			pass(other).revoke()
		}
	}
	told := make([]approval.Part, len(reasons))
	for i, reason := range reasons {
		told[i] = approval.Part{Text: digest(reason.Command), Why: reason.Message}
	}
	content, err := json.Marshal(told)
	if err != nil {
		return err
	}
	return statefile.Write(string(p), content)
}

func (p pass) isFresh() bool {
	info, err := os.Stat(string(p))
	return err == nil && time.Since(info.ModTime()) < passLifetime
}

func (p pass) redeem(request approval.Request) bool {
	var told []approval.Part
	if content, err := os.ReadFile(string(p)); err != nil || json.Unmarshal(content, &told) != nil || !p.isFresh() {
		return false
	}
	for _, part := range request.Parts {
		if !slices.ContainsFunc(told, func(known approval.Part) bool {
			return known.Text == digest(part.Text) && strings.HasPrefix(part.Why, known.Why)
		}) {
			return false
		}
	}
	return p.revoke()
}

// Honouring returns an approver that takes the yes which a person gave through
// a runtime's hook, and leaves other questions to next.
func Honouring(policy *profiles.Policy, session string, next approval.Approver) approval.Approver {
	return approval.Func(func(ctx context.Context, request approval.Request) (approval.Answer, error) {
		if session != "" && request.Tool == string(gate.ShellRun) && passFor(policy, session, request.Subject).redeem(request) {
			return approval.Once, nil
		}
		return next.Approve(ctx, request)
	})
}
