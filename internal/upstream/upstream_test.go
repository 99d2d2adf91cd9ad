package upstream

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
)

func TestWhichProxyServesAHost(t *testing.T) {
	for _, test := range []struct {
		configured, environ, target string
		plainHTTP                   bool
		want                        string
	}{
		{"", "", "a.test:443", false, ""},
		{"", "HTTP_PROXY=plain:1 HTTPS_PROXY=secure:2", "a.test:80", true, "plain:1"},
		{"", "HTTP_PROXY=plain:1 HTTPS_PROXY=secure:2", "a.test:22", false, "secure:2"},
		{"", "HTTPS_PROXY= https_proxy=https://lower", "a.test:80", true, "lower:443"},
		{"", "all_proxy=socks5h://[fd00::1]", "a.test:443", false, "[fd00::1]:1080"},
		{"set:3", "HTTPS_PROXY=secure:2", "a.test:443", false, "set:3"},
		{"set:3", "NO_PROXY=a.test", "x.a.test:443", false, ""},
		{"set:3", "NO_PROXY=a.test", "xa.test:443", false, "set:3"},
		{"set:3", "no_proxy=10.0.0.0/8,b.test:80", "10.1.1.1:443", false, ""},
		{"set:3", "no_proxy=10.0.0.0/8,b.test:80", "b.test:443", false, "set:3"},
		{"set:3", "NO_PROXY=*", "a.test:443", false, ""},
	} {
		got := ""
		proxy, err := NewSelector(test.configured, strings.Fields(test.environ)).For(test.target, test.plainHTTP)
		if proxy != nil {
			got = proxy.address()
		}
		if err != nil || got != test.want {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

// canned is a proxy with one answer.
type canned struct {
	net.Conn
	answer io.Reader
}

func (c canned) Read(p []byte) (int, error) { return c.answer.Read(p) }
func (canned) Write(p []byte) (int, error)  { return len(p), nil }
func (canned) Close() error                 { return nil }

func tunnel(answer string) (net.Conn, error) {
	return Dialer{Dial: func(context.Context, string, string) (net.Conn, error) {
		return canned{answer: strings.NewReader(answer)}, nil
	}}.Tunnel(context.Background(), &Proxy{scheme: "http", host: "proxy.test", port: "1"}, "a.test:22")
}

func TestAGreetingRightAfterTheAnswerIsKept(t *testing.T) {
	conn, err := tunnel("HTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\nSSH-2.0")
	if err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(conn); string(rest) != "SSH-2.0" {
		t.Errorf("got %q", rest)
	}
}

func FuzzTunnel(f *testing.F) {
	for _, seed := range []string{"HTTP/1.1 200 OK\n\n", "HTTP/1.1 403 QUOTED\r\n\r\nQUOTED", "QUOTED\n\n", "", "HTTP/1.1 200 OK\r\n" + strings.Repeat("X: y\r\n", 4000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		_, err := tunnel(answer)
		if err == nil && !strings.Contains(answer, " 2") || err != nil && (strings.Contains(err.Error(), "QUOTED") || !strings.Contains(err.Error(), "proxy.test:1")) {
			t.Errorf("got %v", err)
		}
	})
}
