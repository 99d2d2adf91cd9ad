package netproxy

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jail-sandbox/jail/internal/greeting"
	"github.com/jail-sandbox/jail/internal/relay"
	"github.com/jail-sandbox/jail/internal/socks5"
)

// ServeProxy serves one HTTP or SOCKS5 proxy client, and closes it. It may
// return while the client is still being served.
func (s *Server) ServeProxy(conn net.Conn) {
	c := s.adopt(conn, func() {})
	_ = c.SetReadDeadline(time.Now().Add(s.greetingTimeout))
	first := make([]byte, 512)
	n, _ := c.Read(first)
	if request, early := readConnect(first[:n]); request != nil {
		c.unread(early)
		s.serveConnect(c, request)
		return
	}
	c.unread(first[:n])
	switch protocol := new(greeting.Classifier).Feed(first[:n]); {
	case n == 0:
		_ = c.Close()
	case first[0] == socks5.Version:
		s.serveSOCKS(c)
	case protocol == greeting.Other || protocol == greeting.TLS:
		// TLS, SOCKS4 or noise, for which net/http would wait in vain.
		_ = errorResponse(nil, badRequestError{errors.New("this proxy speaks plain HTTP and SOCKS5")}).Write(c) //nolint:bodyclose // Write closes it
		c.closeAfterRefusal()
	default:
		s.serveHTTP(c, &visit{client: c})
	}
}

var errNoToken = errors.New("this proxy serves one sandboxed command only; use the URL in that command's HTTP_PROXY")

// tokenCheck returns nil if no token is required.
func (s *Server) tokenCheck() func(password string) bool {
	token := s.token.Load()
	if token == nil {
		return nil
	}
	return func(password string) bool { return subtle.ConstantTimeCompare([]byte(password), []byte(*token)) == 1 }
}

func (s *Server) serveSOCKS(c *client) {
	host, port, err := socks5.Accept(c, s.tokenCheck())
	if err != nil {
		c.closeAfterRefusal()
		return
	}
	var r *route
	var server net.Conn
	to, err := newTarget(host, port)
	if err == nil {
		r, server, err = s.openTunnel(to, ViaSOCKS)
	}
	if err != nil {
		_ = socks5.Reply(c, socksStatus(err))
		c.closeAfterRefusal()
		return
	}
	c.doneSending = s.sending.add()
	// A failed write shows again in the tunnel.
	_ = socks5.Reply(c, socks5.Succeeded)
	s.carry(c, r, server)
}

// A client is a connection from the sandbox. Bytes that were read to find out
// what it wants can be put back.
type client struct {
	net.Conn
	pending []byte
	// doneSending says that all which the client sent has been passed on.
	doneSending func()
	// heads is set while the connection carries requests for the proxy.
	heads  *headRecorder
	deaf   atomic.Bool
	detach func() bool

	mu     sync.Mutex
	closed bool
	owned  []func()
}

// adopt ties a connection's life to the server's.
func (s *Server) adopt(conn net.Conn, doneSending func()) *client {
	c := &client{Conn: conn, doneSending: doneSending}
	c.detach = context.AfterFunc(s.alive, c.release)
	return c
}

// own has end called when the client is closed.
func (c *client) own(end func()) {
	c.mu.Lock()
	closed := c.closed
	c.owned = append(c.owned, end)
	c.mu.Unlock()
	if closed {
		end()
	}
}

func (c *client) Close() error {
	c.detach()
	c.release()
	c.doneSending()
	return nil
}

func (c *client) release() {
	c.mu.Lock()
	owned := c.owned
	c.closed, c.owned = true, nil
	c.mu.Unlock()
	_ = c.Conn.Close()
	for _, end := range owned {
		end()
	}
}

// closeAfterRefusal lets the client read what was written to it: closing over
// unread bytes would reset the connection.
func (c *client) closeAfterRefusal() {
	c.doneSending()
	_ = c.CloseWrite()
	_ = c.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.CopyN(io.Discard, c.Conn, 1<<20)
	_ = c.Close()
}

func (c *client) CloseWrite() error { return relay.CloseWrite(c.Conn) }

func (c *client) unread(data []byte) {
	if len(data) > 0 {
		c.pending = append(bytes.Clone(data), c.pending...)
	}
}

// stopReading ends the client's stream here, and wakes a read in progress.
func (c *client) stopReading() {
	c.deaf.Store(true)
	_ = c.SetReadDeadline(time.Now())
}

func (c *client) Read(p []byte) (n int, err error) {
	switch {
	case c.deaf.Load():
		return 0, io.EOF
	case len(c.pending) > 0:
		n = copy(p, c.pending)
		if c.pending = c.pending[n:]; len(c.pending) == 0 {
			c.pending = nil
		}
	default:
		n, err = c.Conn.Read(p)
	}
	if c.heads != nil && c.heads.record(p[:n], err) {
		_, _ = io.WriteString(c.Conn, slowHeadResponse)
		c.deaf.Store(true)
	}
	return n, err
}

// ReadFrom splices a response's body from the server's socket.
func (c *client) ReadFrom(source io.Reader) (int64, error) {
	if limited, ok := source.(*io.LimitedReader); ok {
		if server, ok := limited.R.(net.Conn); ok {
			n, err := relay.Copy(c.Conn, server, limited.N)
			limited.N -= n
			return n, err
		}
	}
	return relay.Buffered(c.Conn, source)
}
