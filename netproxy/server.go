// Package netproxy is a sandbox's only way out. It judges each connection by a
// [profiles.Policy], whether it comes as HTTP, CONNECT, SOCKS5 or with no proxy
// at all, and carries those that are allowed.
//
// A name is resolved once, and only an address that was judged is dialled. TLS
// is opened only for hosts that have a secret or a request rule.
package netproxy

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jail-sandbox/jail/internal/machine"
	"github.com/jail-sandbox/jail/internal/stubdns"
	"github.com/jail-sandbox/jail/internal/upstream"
	"github.com/jail-sandbox/jail/profiles"
)

// Config sets up a [Server]. Only Policy is required. The functions are called
// concurrently.
type Config struct {
	Policy *profiles.Policy
	// Environ is the caller's environment before scrubbing. It supplies the
	// upstream proxy and the secrets.
	Environ []string

	// Ask decides about a host that is on neither list; nil refuses it.
	// Connections that arrive meanwhile share the answer, and a no is final.
	Ask func(ctx context.Context, host string, port uint16) bool
	// Askable reports whether Ask could say yes to a host. If so, a lookup of its
	// name succeeds. Nil means that it always could.
	Askable func(host string) bool
	// Observe is told of each decision, before any byte is carried.
	Observe func(Connection)

	// Resolver and Dialer default to the system's.
	Resolver Resolver
	Dialer   Dialer
	// Loopback leads to the sandbox's own servers. Nil means that it has none.
	Loopback Loopback
}

// A Resolver looks up names, as [net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// A Dialer opens connections, as [net.Dialer] does.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Loopback is the servers that sandboxed commands run. They need no permission,
// and never get a secret.
type Loopback interface {
	// Listening announces a server.
	Listening(port uint16)
	// Serves reports whether a server was announced on a port.
	Serves(port uint16) bool
	Dial(ctx context.Context, port uint16) (net.Conn, error)
}

const (
	defaultGreetingTimeout = 10 * time.Second
	dialTimeout            = 30 * time.Second
	// drainTimeout is how long Close lets a command's last bytes travel.
	drainTimeout = 2 * time.Second
)

// A Server serves one sandbox. It is safe for concurrent use.
type Server struct {
	config Config
	// alive ends when Close has drained the connections, and asking when it begins.
	alive, asking   context.Context
	end, endAsking  context.CancelFunc
	greetingTimeout time.Duration
	token           atomic.Pointer[string]

	questions questions
	names     stubdns.Table
	sending   senders
	// refusedNames keeps a lookup from being reported for each record type and retry.
	refusedNames nameSet
	// unansweredNames are left to the upstream proxy, so that only the first
	// connection waits for DNS.
	unansweredNames nameSet

	observing sync.RWMutex
	closed    bool

	// These are made on first use, since most commands never connect.
	machine    func() *machine.Network
	upstreams  func() *upstream.Selector
	opening    func() (*opening, error)
	extraCAs   func() ([]*x509.Certificate, error)
	roots      func() (*x509.CertPool, error)
	proxy      func() http.Handler
	httpServer func() *http.Server
}

// New returns a server. It opens no socket and starts no goroutine.
func New(config Config) *Server {
	if config.Resolver == nil {
		config.Resolver = net.DefaultResolver
	}
	if config.Dialer == nil {
		config.Dialer = new(net.Dialer)
	}
	s := &Server{config: config, greetingTimeout: defaultGreetingTimeout, machine: machine.Watch()}
	s.alive, s.end = context.WithCancel(context.Background())
	s.asking, s.endAsking = context.WithCancel(s.alive)
	s.upstreams = sync.OnceValue(func() *upstream.Selector {
		return upstream.NewSelector(config.Policy.Settings().Sandbox.Network.UpstreamProxy, config.Environ)
	})
	s.opening = sync.OnceValues(func() (*opening, error) { return newOpening(s.config.Policy, s.config.Environ) })
	s.extraCAs = sync.OnceValues(s.readCAFiles)
	s.roots = sync.OnceValues(s.loadRoots)
	s.proxy = sync.OnceValue(s.newProxy)
	s.httpServer = sync.OnceValue(s.newHTTPServer)
	return s
}

// RequireToken makes [Server.ServeProxy] serve only clients whose proxy password
// is the returned token. It is for a port that other programs can reach too.
func (s *Server) RequireToken() string {
	s.token.CompareAndSwap(nil, new(rand.Text()))
	return *s.token.Load()
}

// Listening announces a server on the sandbox's loopback.
func (s *Server) Listening(port uint16) {
	if s.config.Loopback != nil {
		s.config.Loopback.Listening(port)
	}
}

// Close ends every connection, after a moment for what clients have already
// sent. Observe is not called once it has returned.
func (s *Server) Close() {
	s.endAsking()
	s.sending.wait(drainTimeout)
	s.end()
	s.observing.Lock()
	defer s.observing.Unlock()
	s.closed = true
}

func (s *Server) observe(c Connection) {
	s.observing.RLock()
	defer s.observing.RUnlock()
	if s.config.Observe != nil && !s.closed {
		s.config.Observe(c)
	}
}

// senders counts the clients whose bytes may still be on their way out.
type senders struct {
	mu    sync.Mutex
	count int
	none  chan struct{}
}

func (s *senders) add() (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count++; s.count == 1 {
		s.none = make(chan struct{})
	}
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.count--; s.count == 0 {
			close(s.none)
		}
	})
}

func (s *senders) wait(limit time.Duration) {
	s.mu.Lock()
	none, count := s.none, s.count
	s.mu.Unlock()
	if count == 0 {
		return
	}
	select {
	case <-none:
	case <-time.After(limit):
	}
}
