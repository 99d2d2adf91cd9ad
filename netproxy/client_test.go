package netproxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/proxy"

	"github.com/jail-sandbox/jail/internal/nettest"
)

func TestATokenKeepsOtherProgramsOut(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.site("a.test", publicIP, showProxyHeader)
	token := w.RequireToken()
	for _, password := range []string{"", "wrong", newWorld(t, "{}").RequireToken()} {
		w.proxyURL.User = url.UserPassword("jail", password)
		w.get("http://a.test/").want(http.StatusProxyAuthRequired)
		_, err := w.socksAs(&proxy.Auth{User: "jail", Password: password}, "a.test:80")
		wantError(t, err)
	}
	for _, way := range ways[:2] {
		_, err := way.open(w, "a.test:80")
		wantError(t, err)
	}
	wantList(t, "lookups", w.lookedUp.All())

	w.proxyURL.User = url.UserPassword("jail", token)
	w.get("http://a.test/").want(http.StatusOK, "reached[]")
	w.get("https://a.test/").want(http.StatusOK, "reached[]")
	must(w.socksAs(&proxy.Auth{User: "jail", Password: token}, "a.test:80"))(t)
}

func TestBadGreetingsAreRefusedWhileOthersGoOn(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.service("a.test", 7, nettest.Echo)
	bystander := must(w.connect("a.test:7"))(t)
	const established = "HTTP/1.1 200 Connection established\r\n\r\n"
	for greeting, reply := range map[string]string{
		"GET http://a.test/ HTTP/1.1\r\nX: " + strings.Repeat("x", 200<<10) + "\r\n\r\n": "HTTP/1.1 431 ",

		"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n":                "HTTP/1.1 400 ",
		"GET ftp://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n":    "HTTP/1.1 400 ",
		"GET http:a.test HTTP/1.1\r\nHost: a.test\r\n\r\n":      "HTTP/1.1 400 ",
		"GET http://a.test/ HTTP/1.1\r\nHost: a\r\nHost: b\n\n": "HTTP/1.1 400 ",
		"nonsense\r\n\r\n":                     "HTTP/1.1 400 ",
		"\x16\x03\x01\x02\x00\x01":             "HTTP/1.1 400 ",
		"\x04\x01\x00\x07\x7f\x00\x00\x01\x00": "HTTP/1.1 400 ",
		"\x05\x00":                             "\x05\xff",
		"\x05\x01\x01":                         "\x05\xff",
		"\x05\x01\x00\x05\x02\x00\x01\x01\x02\x03\x04\x00\x07":   "\x05\x00\x05\x07",
		"\x05\x01\x00\x05\x01\x00\x09":                           "\x05\x00\x05\x08",
		"\x05\x01\x00\x05\x01\x00\x03\x00\x00\x07":               "\x05\x00\x05\x04",
		"CONNECT a.test:7 HTTP/1.1\r\n\r\n\x16\x03\x01\xff\xff.": established + "\x15\x03\x03\x00\x02\x02\x32",
	} {
		t.Logf("%.50q", greeting)
		conn := w.dialProxyPort()
		go fmt.Fprint(conn, greeting)
		wantRead(t, conn, reply)
		wantEcho(t, bystander, "still here\n")
	}
}

// stalling is a connection whose first bytes are there before any deadline.
type stalling struct {
	net.Conn
	input io.Reader
}

func (s stalling) Read(p []byte) (int, error) { return s.input.Read(p) }

func TestSlowGreetingsAreEnded(t *testing.T) {
	for greeting, reply := range map[string]string{
		"":                                  "",
		"GET http://a.test/ HTTP/1.1\r\nHo": "HTTP/1.1 408 ",
		"\x05\x02\x00":                      "\x05\xff",
		"CONNECT a.test:7 HTTP/1.1\r\n\r\n\x16\x03\x01\x01\x00\x01": "\x15\x03\x03",
	} {
		t.Run(fmt.Sprintf("%.12q", greeting), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, allowing("a.test"))
			w.greetingTimeout = time.Millisecond
			w.service("a.test", 7, nettest.Echo)
			client, server := net.Pipe()
			go w.ServeProxy(stalling{server, io.MultiReader(strings.NewReader(greeting), server)})
			_ = client.SetDeadline(time.Now().Add(nettest.Patience))
			if got := must(io.ReadAll(client))(t); !strings.Contains(string(got), reply) {
				t.Errorf("got %q, want %q", got, reply)
			}
		})
	}
}

// Whatever a client sends, only the allowed host is looked up or dialled.
func FuzzServeProxy(f *testing.F) {
	for _, seed := range []string{
		"GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\nGET http://b.test/ HTTP/1.1\r\nHost: b.test\r\n\r\n",
		"CONNECT a.test:80 HTTP/1.1\r\n\r\nPOST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n",
		"CONNECT a.test:80 HTTP/1.1\r\n\r\nPRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
		"\x05\x01\x00\x05\x01\x00\x03\x06a.test\x00\x50GET / HTTP/1.1\r\nHost: b.test\r\n\r\n",
	} {
		f.Add([]byte(seed))
	}
	w := newWorld(f, allowing("a.test:80"))
	w.site("a.test", publicIP, nettest.Text("hi"))
	w.resolve("b.test", otherPublicIP)
	f.Fuzz(func(t *testing.T, input []byte) {
		conn := must(net.Dial("tcp", w.proxyURL.Host))(t).(*net.TCPConn)
		defer conn.Close()
		_, _ = conn.Write(input)
		_ = conn.CloseWrite()
		_ = conn.SetDeadline(time.Now().Add(nettest.Patience))
		if _, err := io.Copy(io.Discard, conn); err != nil && strings.Contains(err.Error(), "timeout") {
			t.Error("the connection hung")
		}
		for _, reached := range append(w.lookedUp.All(), w.dialled.All()...) {
			if reached != "a.test." && reached != publicIP+":80" {
				t.Fatalf("reached %s", reached)
			}
		}
	})
}
