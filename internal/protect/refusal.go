package protect

import (
	"fmt"
	"os"
	"strings"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/profiles"
)

func refusal(path string, d profiles.Decision) *sandbox.Denial {
	return deny(path, d.Rule, d.Fix)
}

func deny(path, rule, fix string) *sandbox.Denial {
	return &sandbox.Denial{Kind: sandbox.KindWrite, Target: path, Rule: rule, Fix: fix}
}

func allowWrite(path string) string { return display.ShellQuote("--allow-write", path) }

const doItOutside = "do this outside the sandbox"

func pinnedRefusal(path string) *sandbox.Denial {
	return deny(path, "holds or leads to a protected path, so it must stay as it is", doItOutside)
}

// maxCheckoutNotices bounds the advice; each refusal is reported regardless.
const maxCheckoutNotices = 5

// explainCheckout speaks up when git is refused a file of its working tree.
// git carries on, often with status 0, and leaves that file behind.
func (j *Judge) explainCheckout(c Change, denial *sandbox.Denial) {
	if c.Op == Metadata || c.From != "" || j.policy.Write(c.Path).Ground == profiles.Unlisted || !strings.HasPrefix(denial.Fix, "--allow-write") ||
		len(j.explained) >= maxCheckoutNotices || j.explained[c.Path] || insideDotGit(c.Path) {
		return
	}
	for dir, _ := split(c.Path); dir != "/"; dir, _ = split(dir) {
		gitDir := gitDirOf(dir)
		if gitDir == "" {
			continue
		}
		if _, err := os.Lstat(gitDir + "/index.lock"); err == nil {
			j.explained.add(c.Path)
			j.observer.Notice(fmt.Sprintf(
				"git could not update the protected path %s, so the working tree may be half switched; "+
					"review it with `git status` and `git diff`, then run the git command again with %s, or outside the sandbox: %s",
				display.Escape(c.Path), denial.Fix, display.ShellQuote("git", "-C", dir, "restore", "--", c.Path[len(dir)+1:])))
		}
		return
	}
}
