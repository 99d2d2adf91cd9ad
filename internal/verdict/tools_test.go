package verdict_test

import (
	"testing"

	"github.com/jail-sandbox/jail/internal/verdict"
	"github.com/jail-sandbox/jail/profiles"
)

func TestFileTools(t *testing.T) {
	m := newMachine(t)
	rules := profiles.Permissions{Allow: []string{"Edit(./build/**)"}, Ask: []string{"Read(./src/**)"}, Deny: []string{"Read(.env)"}}
	for _, c := range []struct {
		mode profiles.Mode
		op   verdict.Op
		path string
		want verdict.Verdict
	}{
		{profiles.ModeStrict, verdict.Read, "README", verdict.Allow},
		{profiles.ModeDefault, verdict.Read, "src/main.go", verdict.Ask},
		{profiles.ModeBypass, verdict.Read, "key", verdict.Ask},
		{profiles.ModeBypass, verdict.List, "~/.aws", verdict.Ask},
		{profiles.ModeBypass, verdict.Read, ".env", verdict.Deny},
		{profiles.ModeBypass, verdict.Read, "/dev/sda", verdict.Deny},
		{profiles.ModeDefault, verdict.Write, "new.txt", verdict.Allow},
		{profiles.ModeStrict, verdict.Write, "new.txt", verdict.Ask},
		{profiles.ModeStrict, verdict.Write, "build/new.txt", verdict.Allow},
		{profiles.ModePlan, verdict.Write, "new.txt", verdict.Deny},
		{profiles.ModeBypass, verdict.Write, ".git/hooks/pre-commit", verdict.Ask},
		{profiles.ModeBypass, verdict.Write, "/etc/motd", verdict.Deny},
		{profiles.ModeBypass, verdict.Write, "up/notes", verdict.Deny},
		{profiles.ModeDefault, verdict.Delete, "key", verdict.Allow},
		{profiles.ModeDefault, verdict.Delete, ".vscode/tasks.json", verdict.Ask},
		{profiles.ModeDefault, verdict.Delete, ".", verdict.Deny},
	} {
		rules.DefaultMode = c.mode
		if got := verdict.File(m.policy(t, rules), c.op, c.path); got.Verdict != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestFetch(t *testing.T) {
	policy := newMachine(t).policy(t, profiles.Permissions{
		Allow: []string{"WebFetch(domain:*.example.test)"},
		Ask:   []string{"WebFetch(domain:ask.example.test)"},
		Deny:  []string{"WebFetch(domain:bad.example.test)"},
	})
	for url, want := range map[string]verdict.Verdict{
		"https://docs.example.test/a":                 verdict.Allow,
		"https://ask.example.test/":                   verdict.Ask,
		"https://example.test/":                       verdict.Ask,
		"https://docs.example.test@other.test/":       verdict.Ask,
		"http://BAD.example.test.:8080/":              verdict.Deny,
		"https://docs.example.test@bad.example.test/": verdict.Deny,
		"https://*/":                   verdict.Deny,
		"https://docs.example.test:0/": verdict.Deny,
		"file:///etc/passwd":           verdict.Deny,
		"docs.example.test":            verdict.Deny,
	} {
		if got := verdict.Fetch(policy, url); got.Verdict != want {
			t.Errorf("%s: got %+v, want %s", url, got, want)
		}
	}
}
