package profiles

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAnInnerJailIsCoveredOnlyByAnOuterOneThatEnforcesItsRules(t *testing.T) {
	for key, value := range map[string]string{
		"sandbox.filesystem.denyRead": `["a"]`, "sandbox.filesystem.denyWrite": `["**/*.lock"]`, "sandbox.filesystem.privateTmp": "true",
		"sandbox.filesystem.gitConfig": `"readOnly"`, "sandbox.network.deniedDomains": `["a.test"]`, "profiles": `["read-only"]`,
		"sandbox.network.requestRules": `[{"host": "a.test", "methods": ["GET"]}]`, "permissions.defaultMode": `"plan"`,
		"permissions.blockReadsOutsideWorkingDirectories": "true", "permissions.deny": `["Read(*.key)", "Read(!a.key)"]`,
	} {
		w := newWorld(t)
		w.options.Flags.Sandbox.Network.AllowedDomains = []string{"*"}
		plain := w.load()
		w.write(userAt, nested(key, value))
		tight := w.load()
		var sent Summary
		w.must(json.Unmarshal(mustJSON(t, tight.Summary()), &sent))
		if err := plain.Summary().Covers(tight); err == nil {
			t.Errorf("%s goes unenforced", key)
		}
		w.must(sent.Covers(tight))
		w.must(sent.Covers(plain))
	}
}

func TestCoversNeverLosesADenyRule(t *testing.T) {
	w, random := newRandomWorld(t), rand.New(rand.NewPCG(9, 10))
	covered := 0
	for range 700 {
		outerSettings, innerSettings := randomSettings(random), randomSettings(random)
		w.options.Flags = outerSettings
		outer := w.load()
		if err := outer.Summary().Covers(outer); err != nil {
			t.Fatalf("%v: %s", err, mustJSON(t, outerSettings))
		}
		w.options.Flags = innerSettings
		inner := w.load()
		if outer.Summary().Covers(inner) != nil {
			continue
		}
		covered++
		// Where both block reads, the outer jail says what the working folders are.
		lost := func(asked, held Decision) bool {
			return asked.Ground == Denied && held.Allowed && !strings.Contains(asked.Rule, "blockReads")
		}
		if slices.ContainsFunc(somePaths, func(name string) bool {
			return lost(inner.Read(w.path(name)), outer.Read(w.path(name))) ||
				inner.Mode() != ModePlan && lost(inner.Write(w.path(name)), outer.Write(w.path(name)))
		}) || lost(inner.Connect("b.a.test", 443), outer.Connect("b.a.test", 443)) {
			t.Fatalf("outer: %s\ninner: %s", mustJSON(t, outerSettings), mustJSON(t, innerSettings))
		}
	}
	if covered < 50 {
		t.Errorf("only %d pairs were covered", covered)
	}
}
