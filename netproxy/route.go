package netproxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/hostname"
	"github.com/jail-sandbox/jail/internal/ipscope"
	"github.com/jail-sandbox/jail/internal/machine"
	"github.com/jail-sandbox/jail/internal/secrets"
	"github.com/jail-sandbox/jail/internal/upstream"
	"github.com/jail-sandbox/jail/profiles"
)

// A target is a normalised host and a port.
type target struct {
	host string
	port uint16
}

func (t target) String() string { return Connection{Host: t.host, Port: t.port}.Target() }

// parseTarget reads host[:port] as a client wrote it.
func parseTarget(authority string, defaultPort uint16) (target, error) {
	host, port := authority, uint64(defaultPort)
	if before, digits, err := net.SplitHostPort(authority); err == nil {
		if host = before; digits != "" {
			if port, err = strconv.ParseUint(digits, 10, 16); err != nil {
				port = 0
			}
		}
	}
	return newTarget(host, uint16(port))
}

func newTarget(host string, port uint16) (target, error) {
	host, err := hostname.Normalize(host)
	if err == nil && port == 0 {
		err = errors.New(host + " needs a port from 1 to 65535")
	}
	if err != nil {
		return target{}, badRequestError{err}
	}
	return target{host, port}, nil
}

const localhost = "localhost"

// isLoopback reports whether a host means loopback with no lookup.
func isLoopback(host string) bool {
	if address, ok := hostname.Address(host); ok {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return host == localhost || strings.HasSuffix(host, "."+localhost)
}

// A route is a target that has been allowed, and the way to it.
type route struct {
	target
	via  Via
	rule string
	// exact is set if the host was allowed by its own name, and approved if by
	// an answer to a question.
	exact, approved bool

	// addresses have been judged. Behind a proxy there may be none.
	addresses []netip.Addr
	proxy     *upstream.Proxy
	// inside is set for a server of the sandbox's own.
	inside bool
	// literal is the address that the client gave in place of a name.
	literal netip.Addr

	secrets secrets.Set
	rules   []requestRule
}

// opened reports whether the requests on the route have to be seen.
func (r *route) opened() bool { return len(r.secrets) > 0 || len(r.rules) > 0 }

func (r *route) record() Connection {
	return Connection{Host: r.host, Port: r.port, Via: r.via, Rule: r.rule}
}

// judge is the one decision about a connection. It reports a refusal, and
// leaves an allowed connection to be reported when it is dialled. ctx ends only
// the wait for a person: a command that gets a signal every few milliseconds
// would otherwise never see a lookup through.
func (s *Server) judge(ctx context.Context, to target, via Via, plainHTTP bool) (*route, error) {
	r, err := s.judgeHost(ctx, to, via)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, s.report(refused)
	} else if err != nil {
		return nil, err
	}
	err = s.findWay(r, plainHTTP)
	if err == nil {
		err = s.attachOpening(r)
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, s.report(refused)
	} else if err != nil {
		return nil, s.failed(r.record(), err)
	}
	return r, nil
}

// failed reports that something which was allowed could not be done.
func (s *Server) failed(c Connection, err error) error {
	c.Err = err
	s.observe(c)
	return fmt.Errorf("cannot reach %s: %w", c.Target(), err)
}

func (s *Server) judgeHost(ctx context.Context, to target, via Via) (*route, error) {
	decision := s.config.Policy.Connect(to.host, to.port)
	if decision.Allowed {
		return listedRoute(to, via, decision), nil
	}
	if decision.Ground != profiles.Unlisted {
		return nil, refuseByList(to, via, decision)
	}
	// Nobody is asked about what a yes could not open.
	r := &route{target: to, via: via, rule: "approved", approved: true}
	if fixed := s.fixedAddresses(to.host); fixed != nil {
		if _, refused := s.judgeAddresses(r, fixed, true); refused != nil && refused.Blocked == Denied {
			return nil, refused
		} else if refused != nil {
			decision.Fix = refused.Fix
			return nil, refuseByList(to, via, decision)
		}
	}
	if yes, err := s.ask(ctx, to); err != nil {
		return nil, err
	} else if !yes {
		return nil, refuseByList(to, via, decision)
	}
	return r, nil
}

func listedRoute(to target, via Via, decision profiles.Decision) *route {
	return &route{target: to, via: via, rule: decision.Rule, exact: decision.Exact}
}

// proxiedLookupTimeout is short because, behind a proxy, outside names often
// have no answer at all.
const proxiedLookupTimeout = time.Second

// findWay resolves the route's host, and keeps the addresses that are allowed.
func (s *Server) findWay(r *route, plainHTTP bool) (err error) {
	if !isLoopback(r.host) {
		if r.proxy, err = s.upstreams().For(r.String(), plainHTTP); err != nil {
			return setupError{err}
		}
	}
	addresses := s.fixedAddresses(r.host)
	fixed := addresses != nil
	switch {
	case fixed:
	case r.proxy == nil:
		if addresses, err = s.lookUp(r.host, dialTimeout); err != nil {
			return err
		}
	case !s.unansweredNames.has(r.host):
		addresses, err = s.lookUp(r.host, proxiedLookupTimeout)
		if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
			s.unansweredNames.add(r.host)
		}
	}
	var refused *refusal
	if r.addresses, refused = s.judgeAddresses(r, addresses, fixed); refused != nil {
		return refused
	}
	return nil
}

func (s *Server) lookUp(name string, timeout time.Duration) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(s.alive, timeout)
	defer cancel()
	if strings.Contains(name, ".") {
		// The search list would turn it into a name that nobody allowed.
		name += "."
	}
	addresses, err := s.config.Resolver.LookupNetIP(ctx, "ip", name)
	if err == nil && len(addresses) == 0 {
		err = &net.DNSError{Err: "no address", Name: name, IsNotFound: true}
	}
	return addresses, err
}

// fixedAddresses returns what a host means without DNS, or nil.
func (s *Server) fixedAddresses(host string) []netip.Addr {
	if address, ok := hostname.Address(host); ok {
		return []netip.Addr{address}
	}
	if address, ok := hostname.Address(s.config.Policy.Settings().Sandbox.Network.Hosts[host]); ok {
		return []netip.Addr{address}
	}
	if isLoopback(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	var addresses []netip.Addr
	for _, entry := range s.machine().Hosts {
		if entry.Name == host {
			addresses = append(addresses, entry.Address)
		}
	}
	return addresses
}

// aliases returns the names under which the sandbox finds an address by itself,
// with no query that would show the name.
func (s *Server) aliases(address netip.Addr) []string {
	var names []string
	if address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) || address == netip.IPv6Loopback() {
		names = append(names, localhost)
	}
	for _, entry := range s.machine().Hosts {
		if entry.Address == address && !slices.Contains(names, entry.Name) {
			names = append(names, entry.Name)
		}
	}
	return names
}

// scope is ipscope.Of, with the machine's own addresses counted as local.
func scope(address netip.Addr, own func() *machine.Network) ipscope.Scope {
	scope := ipscope.Of(address)
	if scope < ipscope.Local && slices.ContainsFunc(ipscope.Forms(address), func(form netip.Addr) bool {
		return slices.Contains(own().Addresses, form)
	}) {
		return ipscope.Local
	}
	return scope
}
