package govpolicy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

// load reads files given strongest first. One that starts "#project" is untrusted.
func load(t *testing.T, texts ...string) (*Set, error) {
	t.Helper()
	var sources []Source
	for i, text := range texts {
		path := filepath.Join(t.TempDir(), fmt.Sprintf("%d.yaml", i))
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, Source{path, !strings.HasPrefix(text, "#project")})
	}
	return Load(sources, func(field string) bool { return field == "tool_name" })
}

func mustLoad(t *testing.T, texts ...string) *Set {
	t.Helper()
	set, err := load(t, texts...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func answers(set *Set, tool string) string {
	var all []string
	for _, ruling := range set.Evaluate(Fields{"tool_name": tool}) {
		all = append(all, ruling.Rule+"="+string(ruling.Effect))
	}
	return strings.Join(all, " ")
}

func TestConditions(t *testing.T) {
	fields := Fields{"a": "x", "n": "5", "yes": "True", "no": "False", "empty": "", "list": "w, x ,y", "s.t": "p and q"}
	for text, want := range map[string]bool{
		"a == 'x'": true, `A=="x"`: true, "a == 'X'": false, "a != 'x'": false, "gone != 'x'": true, "gone == 'x'": false,
		"n > 5": false, "n >= 5": true, "n < 5.5": true, "n <= 4.99": false, "gone < 1": false,
		"a in list": true, "n in list": false, "empty in gone": false,
		"yes": true, "no": false, "empty": false, "gone": false, "yes == 'true'": false, "s.t == 'p and q'": true,
		"yes or no and no": true, "no AND no OR yes": true, "yes and no or no": false, "yes\nand a == 'x'": true,
	} {
		parsed, err := parseCondition(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got, err := parsed.holds(fields); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestAConditionOutsideTheGrammarIsAnError(t *testing.T) {
	for _, text := range []string{
		"(a == 'x')", "not a", "a && b", "a contains 'x'", "a in ['x']", "a in 'x'", "n == 5", "b == true", "n > -1", "n > 1e3",
		"n > 1.2.3", "n > 'x'", "e == ''", "true", "5", "a = 'x'", "a === 'x'", "a == 'x", "a == b", "a or", "and a", "a b", "a..b", "'x' == a", " ",
	} {
		if _, err := parseCondition(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestComparingTextAsANumberDenies(t *testing.T) {
	set := mustLoad(t, "default_action: allow\nrules: [{name: r, condition: tool_name > 1, action: allow}]")
	if got := answers(set, "word"); got != "r=deny" {
		t.Errorf("got %q", got)
	}
}

const sample = `# Team policy
apiVersion: Governance.Toolkit/V1
name: team
version: 1.0
rules:
  - &base {name: low, condition: "tool_name == 'a' or tool_name == 'b'", action: allow}
  - {name: high, condition: "tool_name == 'b'", priority: 5} # deny by default
  - {name: first, condition: "tool_name == 'c'", action: RequireApproval, approvers: [security]}
  - {name: second, condition: "tool_name == 'c'", action: allow}
  - {<<: *base, name: off, action: deny, priority: 9, enabled: false}
  - {name: rate, condition: "tool_name == 'd'", action: rate_limit, limit: 3/minute}
`

func TestRulesInEveryFormOfTheFile(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"plain": sample, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": string(wide),
		"markers": "---\n" + sample + "---\n", "no last newline": strings.TrimSpace(sample),
	} {
		set := mustLoad(t, text)
		for tool, want := range map[string]string{
			"a": "", "b": "high=deny", "c": "first=require_approval", "d": "rate=rate_limit", "e": "default_action=deny",
		} {
			if got := answers(set, tool); got != want || len(set.Warnings) > 0 {
				t.Errorf("%s, tool %s: got %q, want %q; warnings %q", name, tool, got, want, set.Warnings)
			}
		}
	}
}

func TestDefaultAction(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "# nothing yet": "", "jail: {breaker: {failures: 2}}": "", `{"default_action": "allow", "rules": []}`: "",
		"default_action: deny": "default_action=deny", "default_action: warn": "default_action=deny",
	} {
		if got := answers(mustLoad(t, text), "a"); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestNoFileLiftsAnothersRule(t *testing.T) {
	set := mustLoad(t, sample, "#project\ndefault_action: allow\nrules: [{name: mine, condition: tool_name, action: allow, priority: 999}]")
	if got := answers(set, "b"); got != "high=deny" {
		t.Errorf("got %q", got)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: v2": ":1: apiVersion must be",
		"rules:\n- name: r\n  condition: a contains 'b'":     `:3: condition of rule "r": cannot evaluate`,
		"rules:\n- name: r\n  condition: a\n  action: maybe": `:4: action is "maybe"`,
		"rules:\n- name: r": ":2: a rule needs a name and a condition",
		"rules:\n-":         ":2: a rule needs a name and a condition",
		"rules: [{name: r, condition: a, action: rate_limit}]":                "is not a rate",
		"rules: [{name: r, condition: a, action: rate_limit, limit: 0/day}]":  "is not a rate",
		"rules: [{name: r, condition: a, action: rate_limit, limit: 1/week}]": "is not a rate",
		"rules: [{name: r, condition: a, priority: high}]":                    "priority must be a whole number",
		"rules: none":                       ":1: rules must be a list",
		"rules: []\nrules: []":              `key "rules" already defined`,
		"name: a\n---\nname: b":             "second YAML document",
		"```yaml\nname: a":                  "fence on line 1",
		"rules:\n\t- a":                     "line 2 with spaces",
		"a:\u00a0b\nname: c":                "no-break space on line 1",
		"- a":                               "must be a mapping",
		"a: [":                              "line 1",
		"jail:\n  breaker:\n    failure: 2": ":3: unknown key jail.breaker.failure",
		"jail: {breaker: {failures: 0}}":    "must be from 1 to 100",
		"jail: {breaker: {cooldown: 30}}":   "must be from 1s to 24h",
		"jail: {rings: {ring2: NaN}}":       "must be from 0.01 to 1",
		"jail: {slo: {target: 50}}":         "no burn rate can pass 2",
		strings.Repeat("#", maxFileBytes+1): "at most 1 MiB",
		strings.Repeat("[", 100_000):        "depth",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	set := mustLoad(t, "rules: [{name: r, condition: \"tool_title == 'a'\", priorty: 3}]")
	if got := strings.Join(set.Warnings, "\n"); !strings.Contains(got, `unknown key "priorty"`) || !strings.Contains(got, "field tool_title") {
		t.Errorf("got %s", got)
	}
}

func TestThresholdsByAuthority(t *testing.T) {
	set := mustLoad(t,
		"jail: {breaker: {failures: 8}}",
		"jail: {breaker: {failures: 9, cooldown: 1m}, escalation: {shared_counter: true}}",
		"#project\njail: {breaker: {failures: 20, cooldown: 2m}, rings: {ring2: 0.1, default_trust: 0.65}, escalation: {shared_counter: false}}")
	got := set.Thresholds
	if got.Breaker.Failures != 8 || got.Breaker.Cooldown != 2*time.Minute || got.Ring2 != 0.6 || got.DefaultTrust != 0.65 ||
		!got.DefaultTrustSet || !got.Escalation.Shared || len(set.Warnings) != 3 {
		t.Errorf("got %+v with warnings %q", got, set.Warnings)
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(sample)
	f.Add("jail: {slo: {target: 99}}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		p := parser{set: &Set{Thresholds: defaultThresholds()}, known: func(string) bool { return true }}
		if p.parse([]byte(text)); p.err != nil {
			return
		}
		for _, ruling := range p.set.Evaluate(Fields{"tool_name": "d"}) {
			if ruling.Rule == "" || ruling.Effect == RateLimit && ruling.Rate.Calls < 1 {
				t.Errorf("got %+v", ruling)
			}
		}
	})
}
