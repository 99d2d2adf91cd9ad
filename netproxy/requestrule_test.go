package netproxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
)

var ruleSettings = networkSettings(`"allowedDomains": ["a.test"], "allowLocalPorts": [80], "requestRules": [
	{"host": "a.test", "methods": ["GET", "head"], "paths": ["/repos/**", "/user"]},
	{"host": "a.test", "methods": ["POST"], "paths": ["/repos/*/issues"]},
	{"host": "localhost", "methods": ["GET"]}]`)

func echoTarget(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<%s>", r.RequestURI) }

func TestRequestsAreJudgedOnTheNormalisedPath(t *testing.T) {
	w := newWorld(t, ruleSettings)
	w.site("a.test", publicIP, echoTarget)
	for line, sent := range map[string]string{
		"GET /repos/a/b?x=/../y": "/repos/a/b?x=/../y", "GET /user": "/user", "POST /repos/a/issues": "/repos/a/issues",
		"GET /admin/../user": "/user", "GET //repos/./a/": "/repos/a/", "GET /repos/a%2Fb": "/repos/a%2Fb", "GET /%75ser": "/%75ser",

		"GET /": "", "GET /admin": "", "GET /user/x": "", "GET /users": "", "GET /Repos/a": "", "GET /reposx": "", "DELETE /repos/a": "", "get /user": "",
		"POST /repos/a/b/issues": "", "POST /repos/a%2Fb/issues": "", "POST /user": "",
		"GET /repos/../admin": "", "GET /repos/%2e%2E/admin": "", "GET /repos/..%2fadmin": "", "GET /repos/%252e%252e/admin": "",
		`GET /repos/..\admin`: "", "GET /repos/..;/admin": "", "GET /repos/a%00": "", "GET /repos/%c0%ae%c0%ae/admin": "", "POST /repos/a#/issues": "",
	} {
		for _, path := range []httpPath{{scheme: "http"}, {scheme: "http", tunnelled: true}, {scheme: "https", tunnelled: true}} {
			conn, root := path.stream(w)
			got := w.exchange(conn, strings.Replace(line, "/", root, 1)+" HTTP/1.1\r\nHost: a.test\r\n\r\n")
			if sent != "" {
				got.want(http.StatusOK, "<"+sent+">")
			} else {
				got.wantBlocked(RequestRule, "a.test", "requestRules")
			}
		}
	}
}

func TestRulesHoldOnEveryWayAndVersion(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w := newWorld(t, ruleSettings)
		w.site("a.test", publicIP, echoTarget)
		for _, version := range []int{1, 2} {
			for _, site := range []string{"http://a.test", "https://a.test"} {
				transport := w.transportBy(way, version)
				w.do(transport, w.request(http.MethodGet, site+"/user")).want(http.StatusOK)
				w.do(transport, w.request(http.MethodDelete, site+"/user")).wantBlocked(RequestRule, "DELETE")
				w.do(transport, w.request(http.MethodGet, site+"/user", "X-HTTP-Method-Override", "DELETE")).wantBlocked(RequestRule)
			}
		}
	})
}

func TestARuleForLocalhostHoldsUnderItsAddress(t *testing.T) {
	w := newWorld(t, ruleSettings)
	w.place("127.0.0.1", 80, nettest.HTTP(t, echoTarget))
	w.get("http://127.0.0.1/").want(http.StatusOK)
	w.do(w.transport(), w.request(http.MethodPut, "http://127.1/")).wantBlocked(RequestRule)
}

func TestAProjectsRulesOnlyTighten(t *testing.T) {
	w := newWorld(t, ruleSettings)
	w.write("work/.jail/settings.json", networkSettings(`"requestRules": [{"host": "a.test", "paths": ["/user", "/admin"]}]`))
	w.config.Policy = w.loadPolicy()
	w.site("a.test", publicIP, echoTarget)
	w.get("http://a.test/user").want(http.StatusOK)
	w.get("http://a.test/admin").wantBlocked(RequestRule)
	w.get("http://a.test/repos/a").wantBlocked(RequestRule)
}

func TestAHostWithRulesTakesNothingButHTTP(t *testing.T) {
	w, heard := newWorld(t, ruleSettings), make(chan []byte, 1)
	w.service("a.test", 22, func(conn net.Conn) {
		all, _ := io.ReadAll(conn)
		heard <- all
	})
	for _, first := range []string{"SSH-2.0-x\r\n", "DELETE /admin\r\n"} {
		fmt.Fprint(must(w.connect("a.test:22"))(t), first)
		if got := nettest.Receive(t, "the end", heard); len(got) > 0 {
			t.Errorf("the server heard %q", got)
		}
		w.wantLast(RequestRule)
	}
}

func FuzzNormalizePath(f *testing.F) {
	for _, seed := range []string{"/a/../b", "/a/%2e%2e/b", "//a/./", "/a%2f..%2fb", "/%252e%252e", "/a/%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, escaped string) {
		normal := normalizePath(escaped)
		if again := normalizePath(normal); again != normal {
			t.Errorf("%q gives %q, then %q", escaped, normal, again)
		}
		if _, unambiguous := pathReadings(normal); !unambiguous {
			return
		}
		// No server that decodes and cleans it can climb out of a folder.
		if decoded := must(url.PathUnescape(normal))(t); !strings.HasPrefix(path.Clean("/top"+decoded)+"/", "/top/") || strings.Contains(decoded+"/", "/../") {
			t.Errorf("%q passes as %q", escaped, decoded)
		}
	})
}
