//go:build unix

package action

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestLaterStepsAreConfinedWhicheverShellTheyName(t *testing.T) {
	t.Parallel()
	r := newRunner(t, "push", "{}")
	steal := "cat " + unseen("~/.ssh/id_ed25519")
	r.shell("", steal).WantExit(0).WantStdout(harness.Secret)
	r.use().WantExit(0).WantQuiet()
	r.wantOutput("triggered", "true")
	for _, shell := range []string{"", "bash", "sh", "jail-bash -eo pipefail {0}"} {
		r.shell(shell, "echo built > out; cat out\n"+steal+"\necho went on").WantFailure().WantExactStdout("built\n")
	}
	r.shell("bash", "exit 7 | cat").WantExit(7)
	r.shell("", `env; echo x > "$RUNNER_TEMP/kept"; bash -c 'echo nested'`).WantExit(0).WantStdout("nested").WantNoOutput(harness.Secret)
	r.shell("", `cat "$RUNNER_TEMP/kept"; kill -TERM $$`).WantExit(128 + int(syscall.SIGTERM)).WantExactStdout("x\n")
	r.Jail("log", "--verify", "--session", r.outputs["session"]).Run().WantExit(0)
}

func TestAStepCannotReachLaterOnes(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]harness.Option{"hosted": nil, "under tmp": {harness.UnderTmp()}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRunner(t, "push", "{}", options...)
			r.shell("", `echo CONTROL=set >> "$GITHUB_ENV"; echo /control >> "$GITHUB_PATH"`).WantExit(0)
			r.use().WantExit(0)
			r.shell("", "echo $CONTROL $PATH").WantStdout("set ", "/control")
			for _, target := range []string{
				"$GITHUB_ENV", "$GITHUB_PATH", "$GITHUB_EVENT_PATH", "$JAIL_SETTINGS", r.temp + "/jail/job.json", r.temp + "/jail/shells/bash",
				r.Write(r.Root+"/_actions/checkout/index.js", ""), r.Write(".github/actions/local/action.yml", ""),
			} {
				r.shell("", "echo PLANTED=1 >> "+unseen(target)).WantFailure()
			}
			r.shell("", "mv "+unseen(r.temp+" "+r.temp+".old")).WantFailure()
			r.shell("", "env").WantExit(0).WantNoOutput("PLANTED")
			r.run(step{Run: "true", Env: map[string]string{"ACTIONS_ALLOW_UNSECURE_COMMANDS": "true"}}).WantExit(126)
		})
	}
}

func TestOutputsAreRelayedAndALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	r := newRunner(t, "push", "{}")
	r.use().WantExit(0)
	r.shell("", `echo answer=42 >> "$GITHUB_OUTPUT"; echo "# Mine" > "$GITHUB_STEP_SUMMARY"; ln -sf `+unseen("$HOME/.netrc")+` "$GITHUB_STEP_SUMMARY"`).WantExit(0)
	r.wantOutput("answer", "42")
	if r.summary != "# Mine\n" {
		t.Errorf("got the summary %q", r.summary)
	}
	r.shell("", `head -c 2000000 /dev/zero > "$GITHUB_OUTPUT"`).WantExit(125).WantStderr("limit of 1 MiB")
}

func TestTheSummaryListsWhatWasBlockedAsText(t *testing.T) {
	t.Parallel()
	ok := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	allowed, other := httptest.NewServer(ok), httptest.NewServer(ok)
	defer allowed.Close()
	defer other.Close()
	r := newRunner(t, "push", "{}")
	r.shell("", "curl -fsS "+other.URL).WantExit(0)
	r.use("allowed-domains", allowed.Listener.Addr().String()+",\n", "settings", `{"permissions": {"deny": ["Bash(date *)"]}} // why`).WantExit(0)

	r.shell("", "curl -fsS "+allowed.URL).WantExit(0)
	if r.summary != "" {
		t.Errorf("a clean step left the summary %q", r.summary)
	}
	r.shell("", "curl -fsS "+other.URL).WantFailure()
	r.shell("", "date -u").WantExit(126)
	r.shell("", `touch ~/$'<img src=x>\n\n[a](b)'`).WantFailure()
	wantIn(t, r.summary, other.Listener.Addr().String(), "Bash(date *)", `&lt;img src=x&gt;\n\n[a](b)`, "--allow-write")
	if strings.Count(r.summary, "<tr><td>") != 3 || strings.Contains(r.summary, "<img") {
		t.Errorf("got the summary %s", r.summary)
	}
}

func TestBadInputLeavesNoStepUnconfined(t *testing.T) {
	t.Parallel()
	for complaint, inputs := range map[string][]string{
		"the input settings:2": {"settings", "{\n oops"},
		"nodejs2":              {"profiles", "nodejs2"},
		"squash or rebase":     {"auto-merge", "true"},
		"check the token":      {"mention", "@agent", "token", "expired"},
	} {
		r := newRunner(t, "issue_comment", commentEvent("created", "writer", "@agent go"))
		r.github.set("/pulls/7", pull(repository, "t"))
		r.use(inputs...).WantExit(125).WantStderr(complaint)
		r.shell("", "echo ran").WantExit(126).WantExactStdout("")
	}
}
