package netproxy

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/jail-sandbox/jail/internal/http1"
)

// A visit is one connection's worth of requests. It has upstream connections
// of its own, so a permission that was given once is never shared.
type visit struct {
	client *client
	// tunnel and scheme are set if the requests were found inside a tunnel.
	tunnel *route
	scheme string
	// spare is a connection to the server that has not been used yet.
	spare atomic.Pointer[net.Conn]

	mu      sync.Mutex
	current *forwarder
	closed  bool
}

// A forwarder sends requests along one route.
type forwarder struct {
	http.RoundTripper
	route  *route
	scheme string
	// toProxy is set if the requests go to an upstream proxy as they are.
	toProxy bool
	close   func()
}

func (v *visit) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed = true; v.current != nil {
		v.current.close()
	}
	if spare := v.spare.Swap(nil); spare != nil {
		_ = (*spare).Close()
	}
}

// forwarderFor returns the visit's way to a target, judging it if it is new.
func (s *Server) forwarderFor(v *visit, to target, request *http.Request) (*forwarder, error) {
	scheme := request.URL.Scheme
	v.mu.Lock()
	current := v.current
	if current == nil && v.tunnel != nil {
		current = s.newForwarder(v, v.tunnel, request)
		v.current = current
	}
	v.mu.Unlock()
	if current != nil && current.route.target == to && current.scheme == scheme {
		return current, nil
	}
	// Only HTTP/1 gets here, one request at a time.
	r, conn, err := s.reach(s.alive, to, ViaHTTP, scheme == "http")
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if current != nil {
		current.close()
	}
	if conn != nil {
		if unused := v.spare.Swap(&conn); unused != nil {
			_ = (*unused).Close()
		}
	} else if unused := v.spare.Swap(nil); unused != nil {
		_ = (*unused).Close()
	}
	if v.current = s.newForwarder(v, r, request); v.closed {
		v.current.close()
	}
	return v.current, nil
}

func (s *Server) newForwarder(v *visit, r *route, first *http.Request) *forwarder {
	f := &forwarder{route: r, scheme: first.URL.Scheme}
	f.toProxy = f.scheme == "http" && first.ProtoMajor == 1 && r.proxy != nil && r.proxy.SpeaksHTTP() && v.spare.Load() == nil
	dial := func(protocols ...string) (conn net.Conn, err error) {
		if spare := v.spare.Swap(nil); spare != nil {
			conn = *spare
		} else if f.toProxy {
			conn, err = s.dialProxy(s.alive, r)
		} else {
			conn, err = s.dial(s.alive, r)
		}
		switch {
		case err != nil:
			return nil, err
		case f.scheme == "https":
			if conn, err = s.secure(s.alive, conn, r.host, protocols...); err != nil {
				return nil, s.failed(r.record(), setupError{err})
			}
		case len(r.secrets) > 0 || r.literal.IsValid() && len(s.config.Policy.Settings().Secrets) > 0:
			// Only now is it too late for the command to take the port.
			if err := s.checkListener(r); err != nil {
				_ = conn.Close()
				return nil, s.failed(r.record(), err)
			}
		}
		return conn, nil
	}
	if first.ProtoMajor == 1 {
		client := &http1.Client{Dial: func() (net.Conn, error) { return dial(alpnHTTP1) }, ToProxy: f.toProxy}
		f.RoundTripper, f.close = client, client.Close
		return f
	}
	dialOwned := func(context.Context, string, string) (net.Conn, error) {
		conn, err := dial(alpnHTTP2, alpnHTTP1)
		if err == nil {
			v.client.own(func() { _ = conn.Close() })
		}
		return conn, err
	}
	transport := &http.Transport{DialContext: dialOwned, DialTLSContext: dialOwned, DisableCompression: true, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(f.scheme == "https")
	transport.Protocols.SetHTTP2(f.scheme == "https")
	transport.Protocols.SetUnencryptedHTTP2(f.scheme == "http")
	f.RoundTripper, f.close = transport, transport.CloseIdleConnections
	return f
}
