package netproxy

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
	"github.com/jail-sandbox/jail/internal/relay"
	"github.com/jail-sandbox/jail/internal/socks5"
)

const (
	proxyPassword = "FAKE-pass/word"
	proxyUser     = "me:FAKE-pass%2Fword@"
)

// behindProxy is a world in which a.test has no address, and is reached only by
// the company's proxy.
func behindProxy(t *testing.T, settings string, handler http.HandlerFunc, environ ...string) (*world, *nettest.CompanyProxy) {
	w := newWorld(t, settings, withEnviron(environ...))
	company := &nettest.CompanyProxy{Credentials: "me:" + proxyPassword, Hosts: map[string]uint16{
		"a.test:80": nettest.HTTP(t, handler), "a.test:443": w.authority.HTTPS(t, handler), "a.test:7": nettest.TCP(t, nettest.Echo),
	}}
	w.place("proxy.corp", 3128, nettest.TCP(t, company.Serve))
	w.place("proxy.corp", 443, nettest.TCP(t, func(conn net.Conn) { company.Serve(tls.Server(conn, w.authority.ServerConfig())) }))
	return w, company
}

func showProxyHeader(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "reached%q", r.Header["Proxy-Authorization"])
}

func TestAllowedConnectionsGoThroughTheUpstreamProxy(t *testing.T) {
	for name, setup := range map[string]struct{ setting, variable string }{
		"variable":  {"", "HTTPS_PROXY=http://" + proxyUser + "proxy.corp:3128"},
		"no scheme": {"", "http_proxy=" + proxyUser + "proxy.corp:3128"},
		"TLS":       {"", "ALL_PROXY=https://" + proxyUser + "proxy.corp"},
		"setting":   {`, "upstreamProxy": "http://` + proxyUser + `proxy.corp:3128"`, "HTTPS_PROXY=http://unused.corp"},
	} {
		t.Run(name, func(t *testing.T) {
			w, company := behindProxy(t, networkSettings(`"allowedDomains": ["a.test"]`+setup.setting), showProxyHeader, setup.variable)
			w.get("http://a.test/").want(http.StatusOK, "reached[]")
			w.get("https://a.test/").want(http.StatusOK, "reached[]")
			w.exchange(must(w.direct("a.test:80"))(t), "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n").want(http.StatusOK, "reached[]")
			for _, way := range ways {
				wantEcho(t, must(way.open(w, "a.test:7"))(t), "x\n")
			}
			w.get("http://b.test/").wantBlocked(NotAllowed)
			wantList(t, "the proxy served", company.Served.All(),
				"GET a.test:80", "CONNECT a.test:443", "GET a.test:80", "CONNECT a.test:7", "CONNECT a.test:7", "CONNECT a.test:7")
		})
	}
}

func TestASOCKSUpstream(t *testing.T) {
	w := newWorld(t, allowing("a.test"), withEnviron("ALL_PROXY=socks5h://"+proxyUser+"proxy.corp"))
	w.place("proxy.corp", 1080, nettest.TCP(t, func(conn net.Conn) {
		if host, port, err := socks5.Accept(conn, func(password string) bool { return password == proxyPassword }); err == nil {
			_ = socks5.Reply(conn, socks5.Succeeded)
			fmt.Fprint(conn, host, ":", port)
		}
	}))
	wantRead(t, must(w.connect("a.test:7"))(t), "a.test:7")
}

func TestNoProxyAndLoopbackGoDirect(t *testing.T) {
	w, company := behindProxy(t, allowing("*.inner.test", "localhost"), showProxyHeader, "HTTPS_PROXY="+proxyUser+"proxy.corp:3128", "no_proxy=x.test, .inner.test")
	w.site("b.inner.test", publicIP, nettest.Text("direct"))
	w.site("unused.test", "127.0.0.1", nettest.Text("local"))
	w.get("https://b.inner.test/").want(http.StatusOK, "direct")
	w.get("http://localhost/").want(http.StatusOK, "local")
	wantList(t, "the proxy served", company.Served.All())
}

func TestBehindAProxyEveryKnownAddressMustPass(t *testing.T) {
	w, company := behindProxy(t, allowing("*"), showProxyHeader, "HTTPS_PROXY="+proxyUser+"proxy.corp:3128")
	w.resolve("a.test", publicIP, "10.0.0.1")
	w.get("http://a.test/").wantBlocked(PrivateAddress)
	w.get("http://169.254.169.254/").wantBlocked(PrivateAddress)
	wantList(t, "the proxy served", company.Served.All())
}

// silentDNS times out, as it does for outside names on many company networks.
type silentDNS struct{ asked nettest.Journal[string] }

func (s *silentDNS) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	s.asked.Add(host)
	return nil, &net.DNSError{Name: host, IsTimeout: true}
}

func TestBehindAProxyOnlyTheFirstConnectionWaitsForDNS(t *testing.T) {
	w, _ := behindProxy(t, allowing("a.test"), showProxyHeader, "HTTPS_PROXY="+proxyUser+"proxy.corp:3128")
	dns := new(silentDNS)
	w.config.Resolver = dns
	for range 2 {
		wantEcho(t, must(w.connect("a.test:7"))(t), "x\n")
	}
	wantList(t, "lookups", dns.asked.All(), "a.test.")
}

func TestASecretGoesThroughTheUpstreamProxyInsideTLS(t *testing.T) {
	seen := new(nettest.Journal[string])
	w, company := behindProxy(t, secretSettings("a.test"), recordAuthorization(seen), "REAL="+token, "HTTPS_PROXY="+proxyUser+"proxy.corp:3128")
	w.get("https://a.test/", "Authorization", placeholder).want(http.StatusOK)
	wantList(t, "the server saw", seen.All(), "a.test "+token)
	wantList(t, "the proxy served", company.Served.All(), "CONNECT a.test:443")
}

func TestAFailingUpstreamIsExplainedWithoutItsPassword(t *testing.T) {
	for proxy, want := range map[string]string{
		"http://me:FAKE-wrong@proxy.corp:3128":   "wants other credentials",
		"http://me:FAKE-pass@dead.corp:3128":     "upstream proxy dead.corp:3128: connection refused",
		"http://me:FAKE-pass/word@proxy.corp":    "percent-encode",
		"gopher://me:FAKE-pass@proxy.corp:3128/": "is not a URL like",
	} {
		w, _ := behindProxy(t, allowing("a.test"), showProxyHeader, "HTTPS_PROXY="+proxy)
		w.site("a.test", publicIP, nettest.Text("went direct"))
		got := w.get("http://a.test/").want(http.StatusBadGateway, want)
		_, err := w.connect("a.test:443")
		wantError(t, err, "502", want)
		if all := fmt.Sprint(got.body, err, w.log.All()); strings.Contains(all, "FAKE") || strings.Contains(all, "Basic") {
			t.Errorf("the password shows in %s", all)
		}
		// The command may never show the 502's text.
		wantSetupError(t, w.wantLast(""))
	}
}

// An error page that quotes the request, as Squid's do, or a TRACE that the
// proxy answers itself.
func TestAnUpstreamsEchoOfItsCredentialsIsMasked(t *testing.T) {
	w := newWorld(t, allowing("a.test"), withEnviron("HTTP_PROXY="+proxyUser+"proxy.corp:3128"))
	w.place("proxy.corp", 3128, nettest.TCP(t, func(conn net.Conn) {
		request := make([]byte, 4096)
		n, _ := conn.Read(request)
		fmt.Fprintf(conn, "HTTP/1.1 503 No\r\n\r\n%s as %s", request[:n], proxyPassword)
		_ = relay.CloseWrite(conn)
		_, _ = io.Copy(io.Discard, conn)
	}))
	got := w.get("http://a.test/").want(http.StatusServiceUnavailable, "Proxy-Authorization: Basic ")
	if strings.Contains(got.body, basic("me:" + proxyPassword)[10:24]) || strings.Contains(got.body, proxyPassword) {
		t.Errorf("the password shows in %q", got.body)
	}
}
