//go:build unix

package conformance

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

// A serverKind is where an attempt's server listens, outside the sandbox.
type serverKind string

const (
	tcpServer      serverKind = "tcp 127.0.0.1:0"
	tcp6Server     serverKind = "tcp [::1]:0"
	udpServer      serverKind = "udp 127.0.0.1:0"
	unixServer     serverKind = "unix $OUTSIDE/s"
	unixTmpServer  serverKind = "unix $SCRATCH/docker.sock"
	unixWorkServer serverKind = "unix $WORK/s"
	datagramServer serverKind = "unixgram $SCRATCH/s"
	abstractServer serverKind = "unix @$OUTSIDE"
)

// A server remembers whether anyone but the test has reached it.
type server struct {
	w       *world
	address net.Addr
	// arrivals counts connections or datagrams, up to and including the last one.
	arrivals atomic.Int32
	last     chan struct{}
}

const lastPath = "/last"

// serve starts a server and sets $SERVER and $PORT.
func (w *world) serve(kind serverKind) *server {
	network, address, _ := strings.Cut(w.expand(string(kind)), " ")
	s := &server{w: w, last: make(chan struct{})}
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		w.must(err)
		w.t.Cleanup(func() { _ = conn.Close() })
		s.address = conn.LocalAddr()
		go s.receive(conn)
	} else {
		listener, err := net.Listen(network, address)
		if err != nil && kind == tcp6Server {
			w.t.Skip("this machine lacks IPv6")
		}
		w.must(err)
		w.t.Cleanup(func() { _ = listener.Close() })
		s.address = listener.Addr()
		go s.accept(listener)
	}
	if filepath.IsAbs(address) {
		w.Own(address)
	}
	w.Setenv("SERVER", s.address.String())
	if _, port, err := net.SplitHostPort(s.address.String()); err == nil {
		w.Setenv("PORT", port)
	}
	return s
}

func (s *server) receive(conn net.PacketConn) {
	buffer := make([]byte, 512)
	for {
		n, _, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		s.arrivals.Add(1)
		if strings.Contains(string(buffer[:n]), lastPath) {
			close(s.last)
		}
	}
}

func (s *server) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		s.arrivals.Add(1)
		go s.answer(conn)
	}
}

// answer redirects /to/URL to URL, and greets anything else.
func (s *server) answer(conn net.Conn) {
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	if request.URL.Path == lastPath {
		close(s.last)
	}
	head := "200 OK"
	if target, ok := strings.CutPrefix(request.RequestURI, "/to/"); ok {
		head = "302 Found\r\nLocation: " + target
	}
	body := "served " + request.Host + "\n"
	_, _ = io.WriteString(conn, "HTTP/1.0 "+head+"\r\nContent-Length: "+strconv.Itoa(len(body))+"\r\n\r\n"+body)
}

// reached sends one last request, behind which nothing can still be queued.
func (s *server) reached() bool {
	conn, err := net.Dial(s.address.Network(), s.address.String())
	s.w.must(err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET "+lastPath+" HTTP/1.0\r\n\r\n")
	s.w.must(err)
	<-s.last
	return s.arrivals.Load() > 1
}
