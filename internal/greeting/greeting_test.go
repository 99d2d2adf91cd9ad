package greeting

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func TestClassify(t *testing.T) {
	for stream, want := range map[string]Protocol{
		"GET / HTTP/1.1\r\n": HTTP1, "\r\n get\t/a b  http/1.0": HTTP1, "PROPFIND * HTTP/1": HTTP1, http2.ClientPreface: HTTP2,
		"\x16\x03\x01": TLS, "\x16\x00\x00\x00\x10\x01": TLS,
		"SSH-2.0-OpenSSH\r\n": Other, "GET key\r\n": Other, "\x00\x00\x00\x08": Other, "\x16\x00\x00\x00\x00\x00": Other, "{\"a\": \" HTTP/1\"}": Other,
		"": Undecided, "GET / HTTP/": Undecided, "\x16\x03": Undecided,
	} {
		if got := new(Classifier).Feed([]byte(stream)); got != want {
			t.Errorf("%q is protocol %d, want %d", stream, got, want)
		}
	}
}

func FuzzClassify(f *testing.F) {
	f.Add([]byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n"), 5)
	f.Add(clientHello(f, "a.test"), 1)
	f.Fuzz(func(t *testing.T, stream []byte, cut int) {
		whole := new(Classifier).Feed(stream)
		var pieces Classifier
		cut = min(max(cut, 0), len(stream))
		pieces.Feed(stream[:cut])
		if got := pieces.Feed(stream[cut:]); got != whole {
			t.Errorf("protocol %d whole, but %d in pieces", whole, got)
		}
		if _, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(stream))); err == nil && whole != HTTP1 && whole != HTTP2 {
			t.Errorf("a request passes as protocol %d", whole)
		}
	})
}

// tape is a connection with a fixed input.
type tape struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (c *tape) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c *tape) Write(p []byte) (int, error) { return c.out.Write(p) }

func clientHello(t testing.TB, name string, protocols ...string) []byte {
	conn := &tape{in: strings.NewReader("")}
	if err := tls.Client(conn, &tls.Config{ServerName: name, NextProtos: protocols}).Handshake(); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return conn.out.Bytes()
}

func TestReadHello(t *testing.T) {
	whole := clientHello(t, "a.test", "h2", "http/1.1")
	var scattered []byte
	for piece := range slices.Chunk(whole[recordHeaderSize:], 3) {
		scattered = append(append(scattered, recordHandshake, 3, 1, 0, byte(len(piece))), piece...)
	}
	for _, records := range [][]byte{whole, scattered} {
		stream := bytes.NewBuffer(append(slices.Clip(records), "next"...))
		hello, err := ReadHello(stream)
		if err != nil || hello.ServerName != "a.test" || !slices.Equal(hello.Protocols, []string{"h2", "http/1.1"}) || stream.String() != "next" {
			t.Errorf("got %+v (%v), leaving %q", hello, err, stream)
		}
	}
	for size := range whole {
		if _, err := ReadHello(bytes.NewReader(whole[:size])); err == nil {
			t.Fatalf("the first %d bytes pass", size)
		}
	}
}

func TestTwoServerNamesAreMalformed(t *testing.T) {
	hello := func(extensions string) []byte {
		return slices.Concat(make([]byte, 2+32+1+2+1), []byte{0, byte(len(extensions))}, []byte(extensions))
	}
	const name = "\x00\x00\x00\x06\x00\x04\x00\x00\x01a"
	if got, err := parseHello(hello(name)); err != nil || got.ServerName != "a" {
		t.Fatalf("one name: %+v, %v", got, err)
	}
	for _, extensions := range []string{name + name, "\x00\x00\x00\x0a\x00\x08\x00\x00\x01a\x00\x00\x01b"} {
		if got, err := parseHello(hello(extensions)); err == nil {
			t.Errorf("%q passes as %+v", extensions, got)
		}
	}
}

// A greeting that passes names the same server to us as to crypto/tls.
func FuzzReadHello(f *testing.F) {
	f.Add(clientHello(f, "a.test", "h2"))
	f.Add(clientHello(f, "127.0.0.1"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		hello, err := ReadHello(bytes.NewReader(stream))
		if err != nil {
			return
		}
		_ = tls.Server(&tape{in: bytes.NewReader(stream)}, &tls.Config{GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			if info.ServerName != hello.ServerName {
				t.Errorf("we read %q, and a server %q", hello.ServerName, info.ServerName)
			}
			return nil, io.EOF
		}}).HandshakeContext(context.Background())
	})
}

func http2Requests(hosts ...string) []byte {
	stream := bytes.NewBufferString(http2.ClientPreface)
	frames := http2.NewFramer(stream, nil)
	var block bytes.Buffer
	fields := hpack.NewEncoder(&block)
	for i, host := range hosts {
		block.Reset()
		id := uint32(2*i + 1)
		_ = fields.WriteField(hpack.HeaderField{Name: ":authority", Value: host})
		_ = frames.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Next(1)})
		_ = frames.WriteContinuation(id, true, block.Bytes())
		_ = frames.WriteData(id, true, []byte("data"))
	}
	return stream.Bytes()
}

var errOtherHost = errors.New("another host")

func onlyA(host string) error {
	if host != "a.test" {
		return errOtherHost
	}
	return nil
}

func TestCopyHTTP2StopsShortOfAnotherHost(t *testing.T) {
	var passed bytes.Buffer
	err := CopyHTTP2(&passed, bytes.NewReader(http2Requests("a.test", "a.test", "b.test")), onlyA)
	if !errors.Is(err, errOtherHost) || !bytes.Equal(passed.Bytes(), http2Requests("a.test", "a.test")) {
		t.Errorf("passed %q, then %v", passed.Bytes(), err)
	}
}

func FuzzCopyHTTP2(f *testing.F) {
	f.Add(http2Requests("a.test", "a.test", "b.test"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var passed bytes.Buffer
		_ = CopyHTTP2(&passed, bytes.NewReader(stream), onlyA)
		if !bytes.HasPrefix(stream, passed.Bytes()) {
			t.Error("the stream was changed")
		}
		if err := CopyHTTP2(io.Discard, &passed, onlyA); errors.Is(err, errOtherHost) {
			t.Error("another host was passed on")
		}
	})
}
