package netproxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/jail-sandbox/jail/internal/machine"
	"github.com/jail-sandbox/jail/internal/relay"
	"github.com/jail-sandbox/jail/profiles"
)

// Admit judges a connection that the sandbox makes with no proxy. If it may go
// on, serve carries it and closes it; serve(nil) gives it up. The error's chain
// holds the [syscall.Errno] for the command's connect.
func (s *Server) Admit(ctx context.Context, to netip.AddrPort) (serve func(net.Conn), err error) {
	address := to.Addr().WithZone("").Unmap()
	if address.IsUnspecified() {
		address = s.fixedAddresses(localhost)[address.BitLen()/128]
	}
	r, server, err := s.admit(ctx, netip.AddrPortFrom(address, to.Port()))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", connectErrno(err, address), err)
	}
	done := s.sending.add()
	return func(conn net.Conn) {
		if conn == nil {
			if server != nil {
				_ = server.Close()
			}
			done()
			return
		}
		s.serveDirect(s.adopt(conn, done), r, server)
	}, nil
}

// admit dials a server on this machine at once, so that a dead port refuses.
// Any other dial would hold up a connect that the command expects not to block.
func (s *Server) admit(ctx context.Context, to netip.AddrPort) (r *route, server net.Conn, err error) {
	if to.Port() == 0 {
		return nil, nil, syscall.ECONNREFUSED
	}
	if to.Addr().IsLoopback() {
		if server := s.dialInside(s.alive, to.Port()); server != nil {
			return &route{inside: true}, server, nil
		}
	}
	if name, ok := s.names.Name(to.Addr()); ok {
		r, err = s.judge(ctx, target{name, to.Port()}, ViaDirect, to.Port() == httpPort)
	} else {
		r, err = s.judgeLiteral(ctx, to)
	}
	if err == nil && r.proxy == nil && r.addresses[0].IsLoopback() {
		server, err = s.dial(s.alive, r)
	}
	return r, server, err
}

// judgeLiteral judges a connection to an address, which the command may have
// found under a name in the hosts file.
func (s *Server) judgeLiteral(ctx context.Context, to netip.AddrPort) (*route, error) {
	literal := target{to.Addr().String(), to.Port()}
	chosen := literal
	if decision := s.config.Policy.Connect(literal.host, literal.port); !allowsExactly(decision) {
		names := s.aliases(to.Addr())
		if i := slices.IndexFunc(names, func(name string) bool { return allowsExactly(s.config.Policy.Connect(name, to.Port())) }); i >= 0 {
			chosen.host = names[i]
		} else if to.Addr().IsLoopback() && s.isProbe(to) {
			return nil, syscall.ECONNREFUSED
		}
	}
	r, err := s.judge(ctx, chosen, ViaDirect, to.Port() == httpPort)
	if err != nil {
		return nil, err
	}
	if chosen != literal && r.proxy == nil {
		if !slices.Contains(r.addresses, to.Addr()) {
			return s.judge(ctx, literal, ViaDirect, to.Port() == httpPort)
		}
		r.addresses = []netip.Addr{to.Addr()}
	}
	r.literal = to.Addr()
	return r, nil
}

func allowsExactly(decision profiles.Decision) bool {
	return decision.Allowed && decision.Exact
}

// isProbe reports whether a connection to an unlisted loopback port is not worth
// a word: a command waits for its own server, or tries both kinds of localhost.
func (s *Server) isProbe(to netip.AddrPort) bool {
	return !machine.MayListen(to.Port()) || slices.ContainsFunc(s.fixedAddresses(localhost), func(twin netip.Addr) bool {
		return twin.Is4() != to.Addr().Is4() && allowsExactly(s.config.Policy.Connect(twin.String(), to.Port()))
	})
}

func connectErrno(err error, to netip.Addr) syscall.Errno {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if _, ok := errors.AsType[*refusal](err); !ok {
		return syscall.EHOSTUNREACH
	}
	if to.IsLoopback() {
		return syscall.ECONNREFUSED
	}
	return syscall.EACCES
}

func (s *Server) serveDirect(c *client, r *route, server net.Conn) {
	if r.port == httpPort && r.proxy != nil && r.proxy.SpeaksHTTP() {
		// Company proxies tunnel to port 443 only.
		s.serveHTTP(c, &visit{client: c, tunnel: r, scheme: "http"})
		return
	}
	if server == nil {
		var err error
		if server, err = s.dial(s.alive, r); err != nil {
			relay.Reset(c.Conn)
			_ = c.Close()
			return
		}
	}
	s.carry(c, r, server)
}
