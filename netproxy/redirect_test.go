package netproxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func redirector(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Location", r.URL.Query().Get("to"))
	w.WriteHeader(http.StatusFound)
}

func TestRedirects(t *testing.T) {
	w := newWorld(t, networkSettings(`"allowedDomains": ["a.test", "b.test", "*.wild.test", "10.0.0.7"], "deniedDomains": ["bad.test"]`))
	w.site("a.test", publicIP, redirector)
	w.resolve("b.test", otherPublicIP)
	w.resolve("inner.wild.test", "10.0.0.1")
	for _, location := range []string{"/next", "next?u=file:x", "http://a.test/x", "https://b.test/", "http://10.0.0.7/", "http://unlisted.test/", "http://bad.test@b.test/"} {
		if got := w.get("http://a.test/?to=" + url.QueryEscape(location)).want(http.StatusFound); got.header.Get("Location") != location {
			t.Errorf("%s became %s", location, got.header.Get("Location"))
		}
	}
	for _, location := range []string{
		"http://bad.test/", "HTTPS://BAD.test.:8443", "//bad.test", `\\bad.test`, `/\bad.test`, "http:bad.test", "http:///bad.test", "http://b.test@bad.test/", "http://ba\td.test",
		"http://169.254.169.254/latest", "http://2130706433/", "http://[::1]:8080/", "http://localhost/", "http://10.0.0.8/", "http://inner.wild.test/",
		"http://%62ad.test/", "file:///etc/passwd", "gopher://b.test/", "ftp://b.test/", "javascript:x",
	} {
		w.get("http://a.test/?to="+url.QueryEscape(location)).wantBlocked(Redirect, "a.test:80")
		w.wantLast(Redirect)
	}
	if slices.Contains(w.lookedUp.All(), "unlisted.test.") {
		t.Error("an unlisted name was looked up")
	}
	wantList(t, "dials", slices.Compact(w.dialled.All()), publicIP+":80")
}

func TestTheNextHopIsJudgedAnew(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.site("a.test", publicIP, redirector)
	client := http.Client{Transport: w.transport()}
	// Inside TLS the redirect itself cannot be seen.
	w.read(client.Get("https://a.test/?to=http://unlisted.test/")).wantBlocked(NotAllowed, "unlisted.test")
	w.read(client.Get("https://a.test/?to=http://169.254.169.254/")).wantBlocked(NotAllowed, "169.254.169.254")
}

func FuzzSplitLocation(f *testing.F) {
	for _, seed := range []string{"http://u@a.test:1/x", "//a.test", "/x", "a:b", "?x", `\/a`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, location string) {
		_, authority := splitLocation(location, "http")
		// Whichever host Go's client would go to is the one that was judged.
		parsed, err := url.Parse(location)
		if err != nil || parsed.Host == "" || strings.ContainsAny(location, `%\`) || strings.TrimSpace(location) != location {
			return
		}
		if parsed.Host != authority {
			t.Errorf("%q leads to %q, not %q", location, parsed.Host, authority)
		}
	})
}
