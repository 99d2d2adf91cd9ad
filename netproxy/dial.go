package netproxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/jail-sandbox/jail/internal/upstream"
)

// reach returns a route to a target for a client of the proxy. Like a direct
// connection, it prefers the sandbox's own loopback to the host's; then the
// connection to it is returned too.
func (s *Server) reach(ctx context.Context, to target, via Via, plainHTTP bool) (*route, net.Conn, error) {
	if isLoopback(to.host) {
		if conn := s.dialInside(ctx, to.port); conn != nil {
			return &route{target: to, via: via, inside: true}, conn, nil
		}
	}
	r, err := s.judge(ctx, to, via, plainHTTP)
	return r, nil, err
}

// openTunnel judges a target and connects to it.
func (s *Server) openTunnel(to target, via Via) (*route, net.Conn, error) {
	r, conn, err := s.reach(s.alive, to, via, false)
	if err == nil && conn == nil {
		conn, err = s.dial(s.alive, r)
	}
	return r, conn, err
}

func (s *Server) servedInside(port uint16) bool {
	return s.config.Loopback != nil && s.config.Loopback.Serves(port)
}

func (s *Server) dialInside(ctx context.Context, port uint16) net.Conn {
	if s.servedInside(port) {
		if conn, err := s.config.Loopback.Dial(ctx, port); err == nil {
			return conn
		}
	}
	return nil
}

// dial connects to the route's host.
func (s *Server) dial(ctx context.Context, r *route) (net.Conn, error) {
	if r.inside {
		return s.config.Loopback.Dial(ctx, r.port)
	}
	return s.dialRecorded(ctx, r, func(ctx context.Context) (net.Conn, netip.Addr, error) {
		if r.proxy == nil {
			return s.dialFirst(ctx, r)
		}
		conn, err := s.proxyDialer().Tunnel(ctx, r.proxy, r.String())
		return conn, netip.Addr{}, asSetupError(err)
	})
}

// dialProxy connects to the route's upstream proxy, for plain requests.
func (s *Server) dialProxy(ctx context.Context, r *route) (net.Conn, error) {
	return s.dialRecorded(ctx, r, func(ctx context.Context) (net.Conn, netip.Addr, error) {
		conn, err := s.proxyDialer().Open(ctx, r.proxy)
		return conn, netip.Addr{}, asSetupError(err)
	})
}

func (s *Server) dialRecorded(ctx context.Context, r *route, dial func(context.Context) (net.Conn, netip.Addr, error)) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	record := r.record()
	conn, address, err := dial(ctx)
	if err != nil {
		return nil, s.failed(record, err)
	}
	record.Address = address
	s.observe(record)
	return conn, nil
}

func (s *Server) proxyDialer() upstream.Dialer {
	return upstream.Dialer{Dial: s.config.Dialer.DialContext, Secure: func(ctx context.Context, conn net.Conn, host string) (*tls.Conn, error) {
		return s.secure(ctx, conn, host)
	}}
}

// headStart is how long one address is tried alone (RFC 8305).
const headStart = 250 * time.Millisecond

// dialFirst returns the first of the route's addresses that answers.
func (s *Server) dialFirst(ctx context.Context, r *route) (net.Conn, netip.Addr, error) {
	type attempt struct {
		conn    net.Conn
		address netip.Addr
		err     error
	}
	try := func(address netip.Addr) attempt {
		if address.IsLoopback() && !r.opened() {
			// A name for loopback leads where loopback itself does.
			if conn := s.dialInside(ctx, r.port); conn != nil {
				return attempt{conn, address, nil}
			}
		}
		conn, err := s.config.Dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address, r.port).String())
		return attempt{conn, address, err}
	}
	if len(r.addresses) == 1 {
		only := try(r.addresses[0])
		return only.conn, only.address, only.err
	}
	attempts, settled := make(chan attempt), make(chan struct{})
	defer close(settled)
	var firstErr error
	for untried, running := r.addresses, 0; len(untried) > 0 || running > 0; {
		var impatience <-chan time.Time
		if len(untried) > 0 {
			go func(address netip.Addr) {
				result := try(address)
				select {
				case attempts <- result:
				case <-settled:
					if result.err == nil {
						_ = result.conn.Close()
					}
				}
			}(untried[0])
			untried, running, impatience = untried[1:], running+1, time.After(headStart)
		}
		select {
		case result := <-attempts:
			if result.err == nil {
				return result.conn, result.address, nil
			}
			firstErr, running = cmp.Or(firstErr, result.err), running-1
		case <-impatience:
		}
	}
	return nil, netip.Addr{}, firstErr
}

// secure starts TLS to a host and verifies its certificate. It closes conn if
// that fails.
func (s *Server) secure(ctx context.Context, conn net.Conn, host string, protocols ...string) (*tls.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	roots, err := s.roots()
	secured := tls.Client(conn, &tls.Config{ServerName: host, RootCAs: roots, NextProtos: protocols, MinVersion: tls.VersionTLS12})
	if err == nil {
		err = secured.HandshakeContext(ctx)
	}
	if err == nil {
		return secured, nil
	}
	_ = conn.Close()
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = fmt.Errorf("%w; if a private authority signed it, add that to sandbox.network.caFiles", err)
	}
	return nil, err
}
