package netproxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/jail-sandbox/jail/internal/nettest"
	"github.com/jail-sandbox/jail/internal/relay"
)

func TestStreamsPassUnchanged(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w := newWorld(t, allowing("a.test"))
		w.service("a.test", 7, nettest.Echo)
		data := make([]byte, 3<<20)
		_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
		for _, stream := range [][]byte{data, bytes.Repeat([]byte("a"), 200<<10), []byte("GET"), nil} {
			conn := must(way.open(w, "a.test:7"))(t)
			go func() {
				_, _ = conn.Write(stream)
				_ = conn.CloseWrite()
			}()
			if got := must(io.ReadAll(conn))(t); !bytes.Equal(got, stream) {
				t.Errorf("%d bytes came back as %d others", len(stream), len(got))
			}
		}
	})
}

func TestNoFirstBytesAreHeldBack(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.service("a.test", 7, nettest.Echo)
	for _, first := range []string{"G", "ping", "GET /", "GET key\r\n", "\r\n", "\x16", "\x16\x00\x00\x00", "\x00\x00\x00\x08\x04\xd2\x16\x2f", "SSH-2.0-x\r\n", "*1\r\n"} {
		conn := must(w.connect("a.test:7"))(t)
		wantEcho(t, conn, first)
		wantEcho(t, conn, "and more\n")
	}
}

func TestTheServerMaySpeakFirstAndEndFirst(t *testing.T) {
	eachWay(t, func(t *testing.T, way way) {
		w, heard := newWorld(t, allowing("a.test")), make(chan string, 1)
		w.service("a.test", 25, func(conn net.Conn) {
			fmt.Fprint(conn, "220 ready\r\n")
			_ = relay.CloseWrite(conn)
			rest, _ := io.ReadAll(conn)
			heard <- string(rest)
		})
		conn := must(way.open(w, "a.test:25"))(t)
		if got := must(io.ReadAll(conn))(t); string(got) != "220 ready\r\n" {
			t.Errorf("got %q", got)
		}
		fmt.Fprint(conn, "QUIT\r\n")
		conn.Close()
		if got := nettest.Receive(t, "the client's words", heard); got != "QUIT\r\n" {
			t.Errorf("the server heard %q", got)
		}
	})
}

func TestAResetStaysAReset(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.service("a.test", 7, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 16))
		relay.Reset(conn)
	})
	conn := must(w.connect("a.test:7"))(t)
	fmt.Fprint(conn, "x\n")
	if _, err := io.ReadAll(conn); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("got %v", err)
	}
}

func TestBytesSentWithTheGreetingAreKept(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.service("a.test", 7, nettest.Echo)
	for greeting, reply := range map[string]string{
		"CONNECT a.test:7 HTTP/1.1\r\nX: " + strings.Repeat("x", 600) + "\r\n\r\n": "HTTP/1.1 200 Connection established\r\n\r\n",
		"CONNECT a.test:7 HTTP/1.1\r\n\r\n":                                        "HTTP/1.1 200 Connection established\r\n\r\n",
		"\x05\x01\x00\x05\x01\x00\x03\x06a.test\x00\x07":                           "\x05\x00\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00",
	} {
		for _, early := range []string{"early\n", strings.Repeat("0123456\n", 2000)} {
			conn := w.dialProxyPort()
			fmt.Fprint(conn, greeting+early)
			_ = conn.CloseWrite()
			wantRead(t, conn, reply+early)
		}
	}
}

func TestCloseDeliversLastWordsThenEndsEverything(t *testing.T) {
	w, heard := newWorld(t, allowing("a.test")), make(chan int64, 2)
	w.service("a.test", 7, func(conn net.Conn) {
		n, _ := io.Copy(io.Discard, conn)
		heard <- n
		<-t.Context().Done()
	})
	conn := must(w.direct("a.test:7"))(t)
	must(conn.Write(make([]byte, 50_000)))(t)
	_ = conn.CloseWrite()
	w.Close()
	if n := nettest.Receive(t, "the upload", heard); n != 50_000 {
		t.Errorf("%d bytes arrived", n)
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the connection outlived the server: %v", err)
	}
}

func TestUpgradedConnectionsCarryBothWays(t *testing.T) {
	const handshake = " HTTP/1.1\r\nHost: a.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		if path.version != 1 {
			return
		}
		w := path.world(t, func(w http.ResponseWriter, _ *http.Request) {
			conn, buffers, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nhello")
			_, _ = io.Copy(conn, struct{ io.Reader }{buffers})
			fmt.Fprint(conn, "bye")
		})
		conn, target := path.stream(w)
		fmt.Fprint(conn, "GET "+target+handshake)
		frames := bufio.NewReader(conn)
		response := must(http.ReadResponse(frames, nil))(t) //nolint:bodyclose // closed below
		defer response.Body.Close()
		if response.StatusCode != http.StatusSwitchingProtocols {
			t.Fatal(response.Status)
		}
		wantRead(t, frames, "hello")
		for _, frame := range []string{"\x81\x01a", "GET / HTTP/1.1\r\n"} {
			fmt.Fprint(conn, frame)
			wantRead(t, frames, frame)
		}
		_ = relay.CloseWrite(conn)
		wantRead(t, frames, "bye")
	})
}
