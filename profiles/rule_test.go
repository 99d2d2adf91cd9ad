package profiles

import "testing"

func TestRuleSyntax(t *testing.T) {
	for text, want := range map[string][3]string{
		"Bash":                         {"Bash"},
		"Bash(*)":                      {"Bash"},
		" Bash(echo (a) (b)) ":         {"Bash", "echo (a) (b)"},
		"Bash(npm run test:*)":         {"Bash", "npm run test:*"},
		"Bash(git\u00a0push *)":        {"Bash", "git push *"},
		"Bash(timeout:*)":              {"Bash", "timeout:*"},
		"Bash(run_in_background:true)": {"Bash", "true", "run_in_background"},
		"mcp__github__*":               {"mcp__github__*"},
		"Skill(review:*)":              {"Skill", "review:*"},
	} {
		if rule, err := parseRule(text); err != nil || [3]string{rule.Tool, rule.Specifier, rule.Parameter} != want {
			t.Errorf("%q is %+v, %v", text, rule, err)
		}
	}
	if rule, _ := parseRule("mcp__*"); !rule.Covers("mcp__a__b") || rule.Covers("Bash") {
		t.Error("a tool's name is no glob")
	}
}

func TestAnAllowRuleReachesLessFarThanAnAskRule(t *testing.T) {
	w := newWorld(t)
	w.options.Flags.Permissions = Permissions{Allow: []string{"Edit(src/**)"}, Ask: []string{"Edit(src/**)"}}
	rules := w.load().Rules()
	ask, allow := rules[0], rules[1]
	if top, deep := w.path("work/src/a"), w.path("work/lib/src/a"); !allow.MatchesPath(top) || allow.MatchesPath(deep) || !ask.MatchesPath(deep) {
		t.Errorf("%+v", rules)
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"Read(!/**)", "Edit(//)", "Read(~)", "Edit(a/../**/[b]/)", "WebFetch(domain:*a.*)", "Bash(a:*)", "Read(*)"} {
		f.Add(seed)
	}
	w := newWorld(f)
	f.Fuzz(func(t *testing.T, text string) {
		w.options.Flags.Permissions = Permissions{Deny: []string{"Read(.env)", text}, Allow: []string{text}}
		p, err := w.tryLoad()
		if err == nil && (p.Read(w.path("home/.ssh/id")).Allowed || p.Write(w.path("work/.git/hooks/x")).Allowed || p.Summary().Covers(p) != nil) {
			t.Fatalf("%q opens a secret store or a protected path, or the policy does not cover itself", text)
		}
	})
}
