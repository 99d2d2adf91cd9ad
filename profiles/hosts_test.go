package profiles

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/jail-sandbox/jail/internal/allowlist"
)

func TestConnect(t *testing.T) {
	w := newWorld(t)
	w.write(userAt, `{
		"sandbox": {"network": {"allowedDomains": ["a.test", "*.b.test:443", "192.0.2.1"], "deniedDomains": ["no.b.test", "a.test:22"], "allowLocalPorts": [5432]}},
		"permissions": {"allow": ["WebFetch(domain:cdn-*.c.test)", "WebFetch"], "ask": ["WebFetch(domain:ask.b.test)"], "deny": ["WebFetch(domain:*.no.b.test)"]}}`)
	p := w.load()
	for _, c := range []struct {
		host   string
		port   uint16
		ground Ground
	}{
		{"A.test.", 80, Granted}, {"a.test", 0, Granted}, {"a.test", 22, Denied}, {"x.a.test", 80, Unlisted}, {"aa.test", 80, Unlisted},
		{"x.y.b.test", 443, Granted}, {"x.b.test", 0, Granted}, {"x.b.test", 80, Unlisted}, {"b.test", 443, Unlisted}, {"xb.test", 443, Unlisted},
		{"NO.b.test.", 443, Denied}, {"x.no.b.test", 443, Denied}, {"ask.b.test", 443, Unlisted}, {"x.b.test.evil.test", 443, Unlisted},
		{"cdn-1.c.test", 443, Granted}, {"cdn-1.x.c.test", 443, Unlisted}, {"3221225985", 1, Granted}, {"::ffff:192.0.2.1", 1, Granted},
		{"localhost", 5432, Granted}, {"::1", 5432, Granted}, {"localhost", 5433, Unlisted}, {"a.test\x00.b.test", 443, Denied},
	} {
		if d := p.Connect(c.host, c.port); d.Ground != c.ground || d.Allowed != (c.ground == Granted) {
			t.Errorf("%+v: %+v", c, d)
		}
	}
	if !p.WithGrants(Grants{Hosts: []string{"ask.b.test:443"}}).Connect("ask.b.test", 443).Allowed {
		t.Error("an approval does not answer an ask rule")
	}
	w.options.Flags.Permissions.DefaultMode = ModePlan
	if w.load().Connect("a.test", 80).Allowed {
		t.Error("plan mode has a network")
	}
}

func TestTheHostIndexAgreesWithAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	entries := []string{"*", "*:80", "a", "*.a", "b.a:443", "*.b.a", "*.*.a", "b*.a", "*b.a", "*.b*.a:80", "b.*", "10.0.0.1"}
	for range 2000 {
		var list hostList
		var patterns []allowlist.Entry
		for _, entry := range some(random, entries, "%s") {
			pattern, err := allowlist.ParseDomainRule(entry)
			if err != nil {
				t.Fatal(err)
			}
			list.add(pattern, nil)
			patterns = append(patterns, pattern)
		}
		for _, host := range []string{"a", "b.a", "bb.a", "c.b.a", "d.c.b.a", "b.c", "10.0.0.1"} {
			want := slices.ContainsFunc(patterns, func(p allowlist.Entry) bool { return p.Matches(host, 443) })
			if _, got := list.find(host, 443, false); got != want {
				t.Fatalf("%s in %v: want %v", host, patterns, want)
			}
		}
	}
}
