package netproxy

import (
	"testing"
)

func TestLookupsAreAnsweredWithoutAQuery(t *testing.T) {
	w := newWorld(t, networkSettings(`"allowedDomains": ["a.test:443", "*.wild.test"], "deniedDomains": ["bad.wild.test"]`))
	for name, want := range map[string]bool{
		"a.test": true, "A.TEST.": true, "x.wild.test": true, "localhost": true, "this-machine": true,
		"b.test": false, "data.a.test": false, "wild.test": false, "bad.wild.test": false,
	} {
		if got := w.lookUpInside(name); got.IsValid() != want {
			t.Errorf("%s is at %v", name, got)
		}
	}
	if w.lookUpInside("a.test") != w.lookUpInside("A.test") || w.lookUpInside("a.test") == w.lookUpInside("x.wild.test") {
		t.Error("an address does not stand for one name")
	}
	wantList(t, "queries", w.lookedUp.All())
}

func TestARefusedLookupIsReportedOnce(t *testing.T) {
	w := newWorld(t, "{}")
	w.network.Search = []string{"corp.test"}
	for _, name := range []string{"b.test", "b.test", "b.test.corp.test"} {
		w.lookUpInside(name)
	}
	if got := w.wantLast(NotAllowed); len(w.log.All()) != 1 || got.Via != ViaDNS || got.Fix != "--allow-domain b.test" {
		t.Errorf("logged %+v", w.log.All())
	}
}

func TestASearchListDoesNotLeadAWildcardAstray(t *testing.T) {
	w := newWorld(t, allowing("*"))
	w.network.Search, w.network.Dots = []string{"svc.cluster.local"}, 5
	if w.lookUpInside("a.test.svc.cluster.local").IsValid() || !w.lookUpInside("a.test").IsValid() {
		t.Error("a.test was found under the search domain")
	}
	if !w.lookUpInside("db.svc.cluster.local").IsValid() {
		t.Error("a short name was not found under the search domain")
	}
}
