package netproxy

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/internal/nettest"
	"github.com/jail-sandbox/jail/internal/relay"
)

// An httpPath is one of the code paths on which a request can travel.
type httpPath struct {
	scheme  string
	version int
	// tunnelled is false for a request with a whole URL.
	tunnelled bool
	// opened gives the host a secret, so that TLS is opened and answers masked.
	opened bool
}

func eachHTTPPath(t *testing.T, test func(*testing.T, httpPath)) {
	for _, opened := range []bool{false, true} {
		for _, path := range []httpPath{
			{"http", 1, false, opened}, {"http", 1, true, opened}, {"http", 2, true, opened}, {"https", 1, true, opened}, {"https", 2, true, opened},
		} {
			t.Run(fmt.Sprintf("%s%d,tunnelled=%t,opened=%t", path.scheme, path.version, path.tunnelled, opened), func(t *testing.T) {
				t.Parallel()
				test(t, path)
			})
		}
	}
}

func (p httpPath) world(t *testing.T, handler http.HandlerFunc) *world {
	settings := allowing("a.test")
	if p.opened {
		settings = secretSettings("a.test:80", "a.test:443")
	}
	w := newWorld(t, settings, withToken)
	w.site("a.test", publicIP, handler)
	return w
}

func (p httpPath) transport(w *world) *http.Transport {
	if p.tunnelled {
		return w.transportBy(ways[0], p.version)
	}
	return w.transport()
}

// open sends a request with the secret's placeholder, and leaves the answer unread.
func (p httpPath) open(w *world, method string, body io.Reader) *http.Response {
	request := must(http.NewRequestWithContext(w.t.Context(), method, p.scheme+"://a.test/", body))(w.t)
	request.Header.Set("Authorization", placeholder)
	request.Header.Set("Te", "trailers")
	response := must(p.transport(w).RoundTrip(request))(w.t)
	w.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// stream returns a connection for raw HTTP/1, and the request target to use on it.
func (p httpPath) stream(w *world) (conn net.Conn, target string) {
	switch {
	case !p.tunnelled:
		return w.dialProxyPort(), "http://a.test/"
	case p.scheme == "http":
		return must(w.connect("a.test:80"))(w.t), "/"
	}
	config := w.transport().TLSClientConfig
	config.ServerName = "a.test"
	return tls.Client(must(w.connect("a.test:443"))(w.t), config), "/"
}

func TestEventsArriveAsTheyAreSent(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		for _, header := range []http.Header{{"Content-Type": {"text/event-stream"}}, {"Content-Length": {"18"}}, {}} {
			events := make(chan string)
			w := path.world(t, func(w http.ResponseWriter, _ *http.Request) {
				maps.Copy(w.Header(), header)
				w.(http.Flusher).Flush()
				for event := range events {
					fmt.Fprint(w, event)
					w.(http.Flusher).Flush()
				}
			})
			response := path.open(w, http.MethodGet, nil)
			for _, event := range []string{"data: 1\n\n", "data: 2\n\n"} {
				events <- event
				wantRead(t, response.Body, event)
			}
			close(events)
			w.read(response, nil).want(http.StatusOK)
		}
	})
}

// This is the shape of a gRPC call: messages both ways, then trailers.
func TestACallStreamsBothWaysAndEndsInTrailers(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			_ = control.EnableFullDuplex()
			w.Header().Set("Content-Type", "application/grpc")
			_ = control.Flush()
			for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
				fmt.Fprintln(w, lines.Text())
			}
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", fmt.Sprint(r.ProtoMajor, r.Header["Te"]))
		})
		body, upload := io.Pipe()
		response := path.open(w, http.MethodPost, body)
		for _, message := range []string{"one\n", "two\n"} {
			fmt.Fprint(upload, message)
			wantRead(t, response.Body, message)
		}
		upload.Close()
		if got := w.read(response, nil).trailer.Get("Grpc-Status"); got != fmt.Sprint(path.version, " [trailers]") {
			t.Errorf("the trailer is %q", got)
		}
	})
}

// gRPC reports an error in a HEADERS frame that also ends the stream.
func TestAnAnswerOfHeadersAloneStaysOneFrame(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set("Grpc-Status", "5")
			if path.version == 2 {
				w.Header()["Content-Length"] = nil
			}
		})
		response := path.open(w, http.MethodPost, strings.NewReader("x")) //nolint:bodyclose // closed with the test
		if response.ContentLength != 0 || response.Header.Get("Grpc-Status") != "5" {
			t.Errorf("the stream was left open: %+v", response)
		}
	})
}

func TestAnAnswerThatIsCutShortLooksIt(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		for _, header := range []http.Header{{"Content-Length": {"100"}}, {}} {
			cut := make(chan bool)
			w := path.world(t, func(w http.ResponseWriter, _ *http.Request) {
				maps.Copy(w.Header(), header)
				fmt.Fprint(w, "half")
				w.(http.Flusher).Flush()
				<-cut
				panic(http.ErrAbortHandler)
			})
			response := path.open(w, http.MethodGet, nil) //nolint:bodyclose // closed with the test
			close(cut)
			if body, err := io.ReadAll(response.Body); err == nil {
				t.Errorf("%q passed for a whole answer", body)
			}
		}
	})
}

func TestLargeBodiesArriveWhole(t *testing.T) {
	content := strings.Repeat("0123456789abcde\n", 100_000)
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Length", fmt.Sprint(r.ContentLength))
			_, _ = w.Write(body)
		})
		transport := path.transport(w)
		for range 2 {
			request := must(http.NewRequest(http.MethodPut, path.scheme+"://a.test/", strings.NewReader(content)))(t)
			request.Header.Set("Authorization", placeholder)
			request.Header.Set("Expect", "100-continue")
			if got := w.do(transport, request); got.body != content || got.header.Get("Content-Length") != fmt.Sprint(len(content)) {
				t.Errorf("got %d bytes, %v", len(got.body), got.header)
			}
		}
	})
}

func TestAnAnswerBeforeTheUploadEndsIsDelivered(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Connection", "close")
			http.Error(w, "too large", http.StatusRequestEntityTooLarge)
		})
		body, upload := io.Pipe()
		defer upload.Close()
		response := path.open(w, http.MethodPost, body) //nolint:bodyclose // closed with the test
		wantRead(t, response.Body, "too large")
	})
}

func TestAClientThatHalfClosesGetsItsAnswer(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.service("a.test", 80, func(conn net.Conn) {
		_, _ = io.ReadAll(conn)
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nafter the end")
	})
	for _, path := range []httpPath{{scheme: "http"}, {scheme: "http", tunnelled: true}} {
		conn, target := path.stream(w)
		fmt.Fprintf(conn, "GET %s HTTP/1.0\r\n\r\n", target)
		_ = relay.CloseWrite(conn)
		w.read(http.ReadResponse(bufio.NewReader(conn), nil)).want(http.StatusOK, "after the end")
	}
}

func TestNothingIsAddedOrRewritten(t *testing.T) {
	const target = "/a%2Fb/../c//d%7e|e?q=%20+&r=[1];s"
	w, heard := newWorld(t, allowing("a.test")), make(chan *http.Request, 1)
	w.service("a.test", 80, func(conn net.Conn) {
		request, _ := http.ReadRequest(bufio.NewReader(conn))
		heard <- request
		fmt.Fprint(conn, "HTTP/1.1 299 Odd\r\nSet-Cookie: a\r\nSet-Cookie: b\r\nContent-Encoding: br\r\nContent-Length: 6\r\n\r\n<html>")
	})
	got := w.send("GET http://a.test"+target+" HTTP/1.1\r\nHost: a.test\r\nAccept-Encoding: br\r\nX-Two: 1\r\nX-Two: 2\r\n"+
		"Proxy-Authorization: Basic eDp5\r\nProxy-Connection: keep-alive\r\n\r\n").want(299, "<html>")
	request := nettest.Receive(t, "the request", heard)
	if request.RequestURI != target || fmt.Sprint(request.Header) != "map[Accept-Encoding:[br] X-Two:[1 2]]" {
		t.Errorf("the server got %s with %v", request.RequestURI, request.Header)
	}
	wantList(t, "the answer's fields", slices.Sorted(maps.Keys(got.header)), "Content-Encoding", "Content-Length", "Set-Cookie")
}

func TestAnswersWithNoBodyKeepTheConnectionInStep(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.Method {
			case http.MethodDelete:
				w.WriteHeader(http.StatusNoContent)
			case http.MethodOptions:
				w.WriteHeader(http.StatusNotModified)
			default:
				w.WriteHeader(http.StatusEarlyHints)
				fmt.Fprint(w, "12345")
			}
		})
		transport, target := path.transport(w), path.scheme+"://a.test/"
		if got := w.do(transport, w.request(http.MethodHead, target)); got.header.Get("Content-Length") != "5" {
			t.Errorf("HEAD gave %v", got.header)
		}
		w.do(transport, w.request(http.MethodDelete, target)).want(http.StatusNoContent)
		w.do(transport, w.request(http.MethodOptions, target)).want(http.StatusNotModified)
		w.do(transport, w.request(http.MethodGet, target)).want(http.StatusOK, "12345")
		if dials := w.dialled.All(); len(dials) != 1 && (path.scheme != "http" || path.version != 2) {
			t.Errorf("dialled %q", dials)
		}
	})
}

func TestAServerThatDropsIdleConnectionsIsDialledAgain(t *testing.T) {
	w := newWorld(t, allowing("a.test"))
	w.service("a.test", 80, func(conn net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")
	})
	conn := w.dialProxyPort()
	for range 5 {
		w.exchange(conn, "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n").want(http.StatusOK, "hi")
	}
}

func TestAClientThatLeavesTakesItsConnectionsWithIt(t *testing.T) {
	eachHTTPPath(t, func(t *testing.T, path httpPath) {
		w := path.world(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/endless" {
				w.(http.Flusher).Flush()
				<-r.Context().Done()
			}
		})
		for _, page := range []string{"/", "/endless"} {
			transport := path.transport(w)
			client := must(transport.NewClientConn(t.Context(), path.scheme, fmt.Sprint("a.test:", defaultPort(path.scheme))))(t)
			response := must(client.RoundTrip(w.request(http.MethodGet, path.scheme+"://a.test"+page)))(t) //nolint:bodyclose // closed below
			if response.StatusCode != http.StatusOK {
				t.Fatal(response.Status)
			}
			client.Close()
			response.Body.Close()
		}
		isOpen := func(conn net.Conn) bool { return conn.SetWriteDeadline(time.Time{}) == nil }
		for deadline := time.Now().Add(nettest.Patience); slices.ContainsFunc(w.outgoing.All(), isOpen); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("a connection to the server is still open")
			}
		}
	})
}
