package netproxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/elazarl/goproxy"
)

// readConnect returns the CONNECT that a client's first bytes hold whole, and
// the bytes after it. It leaves anything else, errors included, to net/http.
func readConnect(first []byte) (request *http.Request, rest []byte) {
	const endOfHead = "\r\n\r\n"
	if !bytes.HasPrefix(first, []byte("CONNECT ")) || !bytes.Contains(first, []byte(endOfHead)) {
		return nil, nil
	}
	reader := bufio.NewReaderSize(bytes.NewReader(first), len(first))
	request, err := http.ReadRequest(reader)
	if err != nil || request.ProtoMajor != 1 {
		return nil, nil
	}
	return request, first[len(first)-reader.Buffered():]
}

// serveConnect hands a CONNECT straight to goproxy. Starting and stopping
// net/http's goroutines for it would slow down most new connections.
func (s *Server) serveConnect(c *client, request *http.Request) {
	x := &exchange{visit: &visit{client: c}}
	s.proxy().ServeHTTP(bareSocket{conn: c}, request.WithContext(context.WithValue(s.alive, exchangeKey{}, x)))
}

// A bareSocket is a response writer that can only be hijacked, which is all that
// goproxy does with one for a CONNECT.
type bareSocket struct {
	http.ResponseWriter
	conn net.Conn
}

func (b bareSocket) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return b.conn, new(bufio.ReadWriter), nil
}

func (s *Server) onConnect(authority string, ctx *goproxy.ProxyCtx) (*goproxy.ConnectAction, string) {
	c := exchangeOf(ctx).client
	r, server, err := s.acceptConnect(ctx)
	if err != nil {
		ctx.Resp = errorResponse(ctx.Req, err) //nolint:bodyclose // goproxy closes it
		return &goproxy.ConnectAction{Action: goproxy.ConnectReject}, authority
	}
	return &goproxy.ConnectAction{Action: goproxy.ConnectHijack, Hijack: func(*http.Request, net.Conn, *goproxy.ProxyCtx) {
		c.doneSending = s.sending.add()
		// A failed write shows again in the tunnel.
		_, _ = io.WriteString(c, "HTTP/1.1 200 Connection established\r\n\r\n")
		// Returning frees a deep stack, and net/http's buffers, for as long as the tunnel lasts.
		go s.carry(c, r, server)
	}}, authority
}

func (s *Server) acceptConnect(ctx *goproxy.ProxyCtx) (*route, net.Conn, error) {
	if outer := exchangeOf(ctx).tunnel; outer != nil {
		return nil, nil, s.report(refuse(outer.target, outer.via, HostMismatch, "an allowed host is not a proxy to others",
			"name it in sandbox.network.upstreamProxy", "was asked to CONNECT onwards"))
	}
	if ctx.Req.ProtoMajor != 1 {
		return nil, nil, badRequestError{errors.New("CONNECT needs HTTP/1.1")}
	}
	if err := s.checkToken(ctx.Req); err != nil {
		return nil, nil, err
	}
	to, err := parseTarget(ctx.Req.URL.Host, httpsPort)
	if err != nil {
		return nil, nil, err
	}
	return s.openTunnel(to, ViaConnect)
}
