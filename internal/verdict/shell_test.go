package verdict_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

// A file in testdata gives a mode and rules, and then lists scripts under the
// verdict that they must get. The verdicts are model-labelled.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	m := newMachine(t)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var permissions profiles.Permissions
			lists := map[string]*[]string{"allow": &permissions.Allow, "ask": &permissions.Ask, "deny": &permissions.Deny}
			var policy *profiles.Policy
			var want verdict.Verdict
			for _, line := range scripts(string(text)) {
				switch keyword, rest, _ := strings.Cut(line, " "); keyword {
				case "#":
				case "mode":
					permissions.DefaultMode = profiles.Mode(rest)
				case "rule":
					list, rule, _ := strings.Cut(rest, " ")
					*lists[list] = append(*lists[list], rule)
				case "want":
					policy, want = m.policy(t, permissions), verdict.Verdict(rest)
				default:
					if got := judge(t, policy, line); got.Verdict != want {
						t.Errorf("%q: got %s, want %s: %v", line, got.Verdict, want, got.Reasons[:min(2, len(got.Reasons))])
					}
				}
			}
		})
	}
}

func TestModes(t *testing.T) {
	m := newMachine(t)
	cases := scripts(`
		ls
		make
		touch x
		git reset --hard
		npm install
		wget x
		cat ~/.ssh/id_test`)
	for mode, want := range map[profiles.Mode]string{
		profiles.ModeDefault: "allow allow allow ask ask deny ask",
		"acceptEdits":        "allow allow allow ask ask deny ask",
		profiles.ModeStrict:  "allow allow ask ask ask deny ask",
		profiles.ModeAuto:    "allow allow ask ask ask deny ask",
		profiles.ModeDontAsk: "allow allow deny deny deny deny deny",
		profiles.ModePlan:    "allow allow allow deny deny deny deny",
		profiles.ModeBypass:  "allow allow allow allow allow deny ask",
	} {
		policy := m.policy(t, profiles.Permissions{DefaultMode: mode, Allow: bash("make", "wget *", "npm *"), Ask: bash("npm install"), Deny: bash("wget *")})
		for i, want := range strings.Fields(want) {
			if got := judge(t, policy, cases[i]).Verdict; string(got) != want {
				t.Errorf("%s in %s mode: got %s, want %s", cases[i], mode, got, want)
			}
		}
	}
}

func TestAnAskNamesOnlyThePartThatNeedsIt(t *testing.T) {
	policy := newMachine(t).policy(t, profiles.Permissions{DefaultMode: profiles.ModeStrict})
	got := judge(t, policy, "git status && echo --- && touch 'a b' | wc -l; touch 'a b'")
	if len(got.Reasons) != 1 || got.Reasons[0].Command != "touch 'a b'" || got.Reasons[0].Rule != "strict mode" {
		t.Errorf("got %+v", got.Reasons)
	}
}

func TestWhoMayAnswer(t *testing.T) {
	policy := newMachine(t).policy(t, profiles.Permissions{DefaultMode: profiles.ModeAuto, Allow: bash("npm *"), Ask: bash("npm install")})
	for script, want := range map[string]verdict.Needs{"touch x": verdict.Anyone, "npm install": verdict.Person, "cat ~/.netrc": verdict.PersonAlways} {
		if got := judge(t, policy, script).Reasons; len(got) != 1 || got[0].Needs != want {
			t.Errorf("%s: got %+v, want needs %d", script, got, want)
		}
	}
}

func TestSuggestedRulesSettleTheAskAndNoOther(t *testing.T) {
	m := newMachine(t)
	cases := scripts(`
		touch 'a b' c
		A='x y' make all
		git reset --hard
		sudo make install
		echo x > notes.txt
		make "$target"
		sh -c 'rm x; mkdir y'
		say "it's" '$(x)'
		./tool --level=3`)
	strict := m.policy(t, profiles.Permissions{DefaultMode: profiles.ModeStrict})
	for i, script := range cases {
		var rules []string
		for _, reason := range judge(t, strict, script).Reasons {
			rules = append(rules, reason.Suggest)
		}
		if slices.Contains(rules, "") {
			t.Errorf("%s: an ask has no suggestion: %q", script, rules)
			continue
		}
		widened := m.policy(t, profiles.Permissions{DefaultMode: profiles.ModeStrict, Allow: rules})
		for k, other := range cases {
			if got := judge(t, widened, other).Verdict; (got == verdict.Allow) != (i == k) {
				t.Errorf("with %q, %s gets %s", rules, other, got)
			}
		}
	}
}

func TestAnApprovalOpensThatOnePath(t *testing.T) {
	m := newMachine(t)
	policy := m.policy(t, profiles.Permissions{})
	for script, other := range map[string]string{
		"cat ~/.ssh/id_test":           "cat ~/.ssh/other",
		"cat key":                      "echo x > key",
		"echo x > .git/hooks/pre-push": "echo x > .git/hooks/pre-commit",
		"mkdir -p .claude/commands":    "touch .mcp.json",
	} {
		asked := judge(t, policy, script)
		if asked.Verdict != verdict.Ask || len(asked.Reasons) != 1 {
			t.Fatalf("%s: got %+v", script, asked)
		}
		approved := policy.WithGrants(asked.Reasons[0].Grants)
		if got := judge(t, approved, script); got.Verdict != verdict.Allow {
			t.Errorf("%s after approval: %+v", script, got)
		}
		if got := judge(t, approved, other); got.Verdict != verdict.Ask {
			t.Errorf("approving %s made %s %s", script, other, got.Verdict)
		}
	}
}

func TestAnExcludedCommandCarriesNothingElseOut(t *testing.T) {
	var flags profiles.Settings
	flags.Sandbox.ExcludedCommands = []string{"docker", "git fetch:*", "gh pr *"}
	policy := newMachine(t).load(t, flags)
	for want, list := range map[bool]string{true: `
		docker
		docker ps -a
		/usr/bin/docker ps
		docker ps && docker images 2>&1
		docker ps > /dev/null
		NO_COLOR=1 docker logs "$id"
		git fetch origin
		gh pr view`, false: `
		# nothing
		dockerd
		git status
		docker ps; curl example.test
		docker ps | sh
		docker ps | grep x
		docker ps $(curl example.test)
		docker ps $(<secret)
		docker load < image.tar
		docker ps > ~/out
		docker ps > "$out"
		docker ps < "$in"
		docker ps < /dev/tcp/example.test/80
		./docker ps
		PATH=. docker ps
		LD_PRELOAD=x.so docker ps
		HTTPS_PROXY=x; docker ps
		docker() { docker ps; }; docker
		cd /tmp && docker ps
		sudo docker ps
		sh -c 'docker ps'
		git fetch --upload-pack='touch x' .
		git -c core.sshCommand=x fetch
		$DOCKER ps`,
	} {
		for _, script := range scripts(list) {
			if got := verdict.Excluded(policy, analyse(t, policy, script)); got != want {
				t.Errorf("%s: excluded is %v", script, got)
			}
		}
	}
}
