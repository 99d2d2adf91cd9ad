package netproxy

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
)

// sharedFront is a world whose one server routes by name, as a CDN does. It
// returns the hosts that were served.
func sharedFront(t *testing.T, settings string) (*world, *nettest.Journal[string]) {
	w, served := newWorld(t, settings), new(nettest.Journal[string])
	w.site("a.test", publicIP, func(_ http.ResponseWriter, r *http.Request) { served.Add(r.Host) })
	return w, served
}

func TestAnotherHostHeaderIsRefused(t *testing.T) {
	w, served := sharedFront(t, allowing("a.test", "other.test"))
	w.send("GET http://a.test/ HTTP/1.1\r\nHost: A.test.:80\r\n\r\n").want(http.StatusOK)
	w.send("GET http://a.test/ HTTP/1.1\r\nhOST: other.test\r\n\r\n").wantBlocked(HostMismatch, "a.test:80", "other.test")
	wantList(t, "served", served.All(), "a.test")
}

func TestAnotherHostInsideAStreamIsRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w, served := sharedFront(t, allowing("a.test"))
		for _, request := range []string{
			"GET / HTTP/1.1\r\nHost: other.test\r\n\r\n",
			"GET / HTTP/1.0\nHost: other.test\n\n",
			"GET http://other.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
			"GET http://a.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n",
			"CONNECT other.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n",
		} {
			w.exchange(must(way.open(w, "a.test:80"))(t), request).wantBlocked(HostMismatch)

			conn := must(way.open(w, "a.test:80"))(t)
			w.exchange(conn, "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n").want(http.StatusOK)
			w.exchange(conn, request).wantBlocked(HostMismatch)
		}
		if got := strings.Join(served.All(), " "); strings.Contains(got, "other") {
			t.Errorf("served %s", got)
		}
	})
}

func TestARequestInPiecesIsStillChecked(t *testing.T) {
	w, heard := newWorld(t, allowing("a.test")), make(chan string, 1)
	w.service("a.test", 80, func(conn net.Conn) {
		start := make([]byte, len("GET / HT"))
		_, _ = io.ReadFull(conn, start)
		heard <- string(start)
		rest, _ := io.ReadAll(conn)
		heard <- string(rest)
	})
	conn := must(w.connect("a.test:80"))(t)
	must(io.WriteString(conn, "GET / HT"))(t)
	nettest.Receive(t, "the first piece", heard)
	w.exchange(conn, "TP/1.1\r\nHost: other.test\r\n\r\n").wantBlocked(HostMismatch)
	if rest := nettest.Receive(t, "the end", heard); rest != "" {
		t.Errorf("the server heard %q", rest)
	}
}

func TestAnotherServerNameIsRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w, _ := sharedFront(t, allowing("a.test", publicIP))
		shake := func(target, name string) error {
			return tls.Client(must(way.open(w, target))(t), &tls.Config{ServerName: name, RootCAs: w.authority.Pool()}).Handshake()
		}
		if err := shake("a.test:443", "A.test"); err != nil {
			t.Fatal(err)
		}
		for _, target := range []string{"a.test:443", publicIP + ":443"} {
			wantError(t, shake(target, "other.test"), "access denied")
			w.wantLast(HostMismatch)
		}
	})
}

func TestAnotherHTTP2AuthorityIsRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w, served := sharedFront(t, allowing("a.test"))
		transport, request := w.transportBy(way, 2), w.request(http.MethodPost, "http://a.test/")
		w.do(transport, request).want(http.StatusOK)
		request.Host = "other.test"
		if response, err := transport.RoundTrip(request); err == nil {
			t.Errorf("got %v", response.Status)
			response.Body.Close()
		}
		w.wantLast(HostMismatch)
		wantList(t, "served", served.All(), "a.test")
	})
}

func TestAnotherHostInsideOpenedTLSIsRefused(t *testing.T) {
	w, served := sharedFront(t, networkSettings(`"allowedDomains": ["*.test"], "requestRules": [{"host": "a.test"}]`))
	for _, version := range []int{1, 2} {
		request := w.request(http.MethodGet, "https://a.test/")
		request.Host = "other.test"
		w.do(w.transportBy(ways[0], version), request).wantBlocked(HostMismatch)
	}
	wantList(t, "served", served.All())
}
