package netproxy

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
	"github.com/jail-sandbox/jail/internal/secrets"
)

const token = "FAKE-token-5d41402abc"

var (
	placeholder = secrets.Placeholder("TOKEN")
	withToken   = withEnviron("REAL=" + token)
)

func secretSettings(hosts ...string) string {
	return `{"sandbox": {"network": {"allowedDomains": ["a.test", "b.test"]}},
		"secrets": [{"name": "TOKEN", "from": "env:REAL", "hosts": ` + jsonList(hosts...) + `}]}`
}

func basic(credentials string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func recordAuthorization(seen *nettest.Journal[string]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		seen.Add(r.Host + " " + r.Header.Get("Authorization"))
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
	}
}

func (w *world) wantNoToken(answers ...answer) {
	w.t.Helper()
	for _, got := range append(answers, answer{}) {
		if all := fmt.Sprint(got.header, got.trailer, got.body, w.log.All()); strings.Contains(all, token) {
			w.t.Errorf("the token shows in %s", all)
		}
	}
}

func TestASecretGoesToItsHostOnly(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		for _, version := range []int{1, 2} {
			w, seen := newWorld(t, secretSettings("a.test"), withToken), new(nettest.Journal[string])
			w.site("a.test", publicIP, recordAuthorization(seen))
			w.resolve("b.test", publicIP)
			wantList(t, "variables", w.Placeholders(), "TOKEN="+placeholder)
			transport := w.transportBy(way, version)
			w.do(transport, w.request(http.MethodGet, "https://b.test/", "Authorization", placeholder))
			w.do(transport, w.request(http.MethodGet, "https://a.test/", "Authorization", "Bearer "+placeholder))
			w.do(transport, w.request(http.MethodGet, "https://a.test/x?private", "Authorization", basic("user:"+placeholder)))
			wantList(t, "the servers saw", seen.All(), "b.test "+placeholder, "a.test Bearer "+token, "a.test "+basic("user:"+token))
			if got := w.wantLast(""); fmt.Sprint(got.Secrets, got.Method, got.Path) != "[TOKEN]GET/x" {
				t.Errorf("logged %+v", got)
			}
			w.wantNoToken()
		}
	})
}

func TestASecretDoesNotFollowARedirect(t *testing.T) {
	w, seen := newWorld(t, secretSettings("a.test"), withToken), new(nettest.Journal[string])
	w.site("a.test", publicIP, recordAuthorization(seen))
	w.resolve("b.test", publicIP)
	client := http.Client{Transport: w.transport(), CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		next.Header.Set("Authorization", placeholder)
		return nil
	}}
	w.read(client.Do(w.request(http.MethodGet, "https://a.test/?to=https://b.test/", "Authorization", placeholder)))
	wantList(t, "the servers saw", seen.All(), "a.test "+token, "b.test "+placeholder)
}

func TestASecretStaysOutOfURLsAndBodies(t *testing.T) {
	w, seen := newWorld(t, secretSettings("a.test"), withToken), new(nettest.Journal[string])
	w.site("a.test", publicIP, func(_ http.ResponseWriter, r *http.Request) {
		seen.Add(r.URL.Path + " " + r.FormValue("q") + " " + r.PostFormValue("b"))
	})
	request := must(http.NewRequest(http.MethodPost, "https://a.test/"+placeholder+"?q="+placeholder, strings.NewReader("b="+placeholder)))(t)
	request.Header = http.Header{"Authorization": {placeholder}, "Content-Type": {"application/x-www-form-urlencoded"}}
	w.do(w.transport(), request)
	wantList(t, "the server saw", seen.All(), "/"+placeholder+" "+placeholder+" "+placeholder)
}

func TestAnEchoIsMasked(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, r *http.Request) {
			echo := r.Header.Get("Authorization")
			w.Header().Set("X-Echo", echo)
			for _, c := range "<" + echo + ">" {
				fmt.Fprintf(w, "%c", c)
				w.(http.Flusher).Flush()
			}
			w.Header().Set(http.TrailerPrefix+"X-Last", echo)
		})
		got := w.read(path.open(w, http.MethodGet, nil), nil) //nolint:bodyclose // closed with the test
		want := placeholder
		if path.opened {
			want = strings.Repeat("*", len(token))
		}
		// A stream gives up its first three bytes before the rest is known.
		if got.header.Get("X-Echo") != want || got.trailer.Get("X-Last") != want || !strings.HasSuffix(got.body, want[3:]+">") {
			t.Errorf("got %v %q %v", got.header, got.body, got.trailer)
		}
	})
}

func TestACompressedEchoIsMaskedOrRefused(t *testing.T) {
	w := newWorld(t, secretSettings("a.test"), withToken)
	w.site("a.test", publicIP, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.URL.Path[1:])
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, r.Header.Get("Accept-Encoding"), " ", r.Header.Get("Authorization"))
		_ = packed.Close()
	})
	w.get("https://a.test/gzip", "Authorization", placeholder, "Accept-Encoding", "br").want(http.StatusOK, "identity ****")
	w.wantNoToken(w.get("https://a.test/br", "Authorization", placeholder).want(http.StatusBadGateway, "compressed"))
}

func TestAnEchoInABrokenAnswerIsNotQuoted(t *testing.T) {
	for _, format := range []string{"%s\r\n\r\n", "HTTP/1.1 200 OK\r\n%s\r\n\r\n", "HTTP/1.1 200 %s\r\n\r\n", "HTTP/1.1 302 Found\r\nLocation: %s://x\r\n\r\n"} {
		w := newWorld(t, secretSettings("a.test:80"), withToken)
		w.service("a.test", 80, func(conn net.Conn) {
			if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				fmt.Fprintf(conn, format, request.Header.Get("Authorization"))
			}
		})
		w.wantNoToken(w.get("http://a.test/", "Authorization", placeholder))
	}
}

func TestTLSIsOpenedOnlyWhereThereIsAReason(t *testing.T) {
	w := newWorld(t, secretSettings("a.test"), withToken)
	w.site("a.test", publicIP, nettest.Text(""))
	w.resolve("b.test", publicIP)
	shake := func(host string) error {
		return tls.Client(must(w.connect(host+":443"))(t), &tls.Config{ServerName: host, RootCAs: w.authority.Pool()}).Handshake()
	}
	if err := shake("b.test"); err != nil {
		t.Error(err)
	}
	wantError(t, shake("a.test"), "unknown authority")
	if plain := newWorld(t, allowing("a.test")); len(must(plain.Authorities())(t)) != 1 {
		t.Error("an authority was made with nothing to open")
	}
}

func TestAHostWithASecretStillTakesOtherProtocols(t *testing.T) {
	w := newWorld(t, secretSettings("a.test"), withToken)
	w.service("a.test", 22, func(conn net.Conn) {
		fmt.Fprint(conn, "SSH-2.0-server\r\n")
		nettest.Echo(conn)
	})
	conn := must(w.direct("a.test:22"))(t)
	wantRead(t, conn, "SSH-2.0-server\r\n")
	wantEcho(t, conn, "SSH-2.0-client\r\n"+placeholder)
}

func TestASecretIsNotSentToAnImpostor(t *testing.T) {
	w, seen := newWorld(t, secretSettings("a.test"), withToken), new(nettest.Journal[string])
	w.resolve("a.test", publicIP)
	w.place(publicIP, 443, nettest.NewAuthority(t).HTTPS(t, recordAuthorization(seen)))
	for _, version := range []int{1, 2} {
		w.do(w.transportBy(ways[0], version), w.request(http.MethodGet, "https://a.test/", "Authorization", placeholder)).
			want(http.StatusBadGateway, "unknown authority", "caFiles")
	}
	wantList(t, "the impostor saw", seen.All())
}

func TestASecretDoesNotCrossTheInternetInTheClear(t *testing.T) {
	w, seen := newWorld(t, secretSettings("a.test", "b.test"), withToken), new(nettest.Journal[string])
	w.site("a.test", publicIP, recordAuthorization(seen))
	w.site("b.test", "10.0.0.1", recordAuthorization(seen))
	w.get("http://a.test/", "Authorization", placeholder).want(http.StatusBadGateway, "without TLS", "a.test:80")
	w.get("http://b.test/", "Authorization", placeholder).want(http.StatusOK)
	wantList(t, "the servers saw", seen.All(), "b.test "+token)
}

func TestASecretIsResolvedOnlyWhenNeeded(t *testing.T) {
	w := newWorld(t, secretSettings("a.test"))
	w.site("a.test", publicIP, nettest.Text("public"))
	w.get("https://a.test/").want(http.StatusOK, "public")
	w.get("https://a.test/", "Authorization", placeholder).want(http.StatusBadGateway, "secret TOKEN", "env:REAL", "not set")
	wantSetupError(t, w.wantLast(""))
}

// ownServer is a sandbox with one server, announced on port 80.
type ownServer struct{ listener uint16 }

func (ownServer) Listening(uint16)        {}
func (ownServer) Serves(port uint16) bool { return port == 80 }

func (o ownServer) Dial(ctx context.Context, _ uint16) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", o.listener))
}

func TestTheSandboxsOwnServerNeedsNoPermissionAndGetsNoSecret(t *testing.T) {
	seen := new(nettest.Journal[string])
	own := nettest.HTTP(t, recordAuthorization(seen))
	w := newWorld(t, secretSettings("a.test", "localhost"), withToken, func(config *Config) { config.Loopback = ownServer{own} })
	w.get("http://localhost/", "Authorization", placeholder).want(http.StatusOK)
	// With no namespaces, the command's server is on the host's loopback.
	w.resolve("a.test", "127.0.0.1")
	w.place("127.0.0.1", 80, own)
	w.get("http://a.test/", "Authorization", placeholder).want(http.StatusBadGateway, "no secret is sent there")
	wantList(t, "the server saw", seen.All(), "localhost "+placeholder)
}
