// Package http1 forwards the requests of one HTTP/1 client over one connection.
// Unlike [http.Transport], it passes a half-close on, and lets a body be
// spliced from the socket.
package http1

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/jail-sandbox/jail/internal/relay"
)

const maxResponseHead = 1 << 20

// A Client sends one request at a time. The end of a request's context means
// that its sender has stopped sending: the server is told so, and its answer
// is still read.
type Client struct {
	Dial func() (net.Conn, error)
	// ToProxy sends whole URLs.
	ToProxy bool

	mu     sync.Mutex
	link   *link
	closed bool
}

// Close ends the connection, and any request on it.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.link != nil {
		_ = c.link.conn.Close()
	}
}

// RoundTrip implements [http.RoundTripper].
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = c.verbatim(request)
	if idle := c.idleLink(); idle != nil {
		response, err := idle.exchange(request)
		if !errors.Is(err, errNoAnswer) || !repeatable(request) {
			return response, err
		}
	}
	fresh, err := c.connect()
	if err != nil {
		return nil, err
	}
	return fresh.exchange(request)
}

// verbatim keeps net/http from escaping the path anew.
func (c *Client) verbatim(request *http.Request) *http.Request {
	target := *request.URL
	if path := cmp.Or(target.RawPath, target.EscapedPath(), "/"); c.ToProxy {
		target.Opaque = "//" + target.Host + path
	} else if !strings.HasPrefix(path, "//") {
		target.Opaque = path
	}
	copied := *request
	copied.URL = &target
	return &copied
}

// repeatable reports whether a request may be sent again, when the server
// closed an idle connection just as it was sent.
func repeatable(request *http.Request) bool {
	return !hasBody(request) && (request.Method == http.MethodGet || request.Method == http.MethodHead || request.Method == http.MethodOptions)
}

func hasBody(request *http.Request) bool { return request.Body != nil && request.Body != http.NoBody }

func (c *Client) idleLink() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == nil || c.link.spoke == nil {
		return nil
	}
	select {
	case <-c.link.spoke:
		return nil
	default:
		return c.link
	}
}

func (c *Client) connect() (*link, error) {
	conn, err := c.Dial()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil {
		_ = c.link.conn.Close()
	}
	if c.closed {
		_ = conn.Close()
		return nil, net.ErrClosed
	}
	c.link = &link{conn: conn, budget: io.LimitedReader{R: conn, N: maxResponseHead}}
	c.link.reader = bufio.NewReader(&c.link.budget)
	return c.link, nil
}

// A link is a connection to the server.
type link struct {
	conn   net.Conn
	budget io.LimitedReader
	reader *bufio.Reader
	// spoke is set while the link is idle. It gets the outcome of waiting for
	// the server's next byte; before a request, that means the link is dead.
	spoke chan error
}

var errNoAnswer = errors.New("the server closed the connection without an answer")

func (l *link) exchange(request *http.Request) (*http.Response, error) {
	sent := make(chan struct{})
	if hasBody(request) {
		go l.send(request, sent)
	} else {
		l.send(request, sent)
	}
	stopWatching := context.AfterFunc(request.Context(), func() {
		<-sent
		_ = relay.CloseWrite(l.conn)
	})
	response, err := l.receive(request)
	if err != nil {
		stopWatching()
		_ = l.conn.Close()
		return nil, err
	}
	if response.StatusCode == http.StatusSwitchingProtocols {
		stopWatching()
		response.Body = upgraded{l}
		return response, nil
	}
	reusable := !response.Close && !request.Close
	b := &body{link: l, source: response.Body, complete: response.Body == http.NoBody}
	if !b.complete && response.ContentLength > 0 {
		b.sized = &io.LimitedReader{R: l.reader, N: response.ContentLength}
		b.source = b.sized
	}
	b.release = sync.OnceFunc(func() {
		if stopWatching() && reusable && b.complete && isClosed(sent) {
			l.rest()
		} else {
			_ = l.conn.Close()
		}
	})
	response.Body = b
	return response, nil
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (l *link) send(request *http.Request, sent chan<- struct{}) {
	defer close(sent)
	out := bufio.NewWriter(l.conn)
	if hasBody(request) {
		request.Body = flushBeforeRead{request.Body, out}
	}
	// Hiding ReadFrom keeps a Flush from happening in the middle of one.
	err := request.Write(struct {
		io.Writer
		io.ByteWriter
	}{out, out})
	if flushErr := out.Flush(); err != nil || flushErr != nil {
		// The server may have answered early, so reading goes on.
		_ = relay.CloseWrite(l.conn)
	}
}

// flushBeforeRead lets nothing wait in the buffer while a slow sender pauses.
type flushBeforeRead struct {
	io.ReadCloser
	out *bufio.Writer
}

func (f flushBeforeRead) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.ReadCloser.Read(p)
}

func (l *link) receive(request *http.Request) (*http.Response, error) {
	var err error
	if spoke := l.spoke; spoke != nil {
		l.spoke, err = nil, <-spoke
	} else {
		_, err = l.reader.Peek(1)
	}
	if err != nil {
		return nil, errNoAnswer
	}
	for {
		response, err := http.ReadResponse(l.reader, request)
		switch {
		case err != nil && l.budget.N == 0:
			return nil, errors.New("the server's headers exceed 1 MiB")
		case err != nil:
			// The parser's error quotes the answer, which may hold a secret.
			return nil, errors.New("the server's answer is not HTTP")
		case response.StatusCode < http.StatusContinue:
			return nil, errors.New("the server's status is not HTTP")
		case response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols:
			l.budget.N = math.MaxInt64
			return response, nil
		}
	}
}

func (l *link) rest() {
	spoke := make(chan error, 1)
	l.spoke, l.budget.N = spoke, maxResponseHead
	go func() {
		_, err := l.reader.Peek(1)
		spoke <- err
		if err != nil {
			_ = l.conn.Close()
		}
	}()
}
