// Package portshare lets others reach the servers on a run's loopback: the host
// through published ports, and the runs of the same session through Unix
// sockets.
package portshare

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A DialFunc connects to a server of the run.
type DialFunc func(ctx context.Context, port uint16) (net.Conn, error)

// Ports is one run's loopback as others see it.
type Ports struct {
	session *session
	warn    func(error)

	ctx     context.Context
	cancel  context.CancelFunc
	started chan struct{}
	dialRun DialFunc

	mu        sync.Mutex
	announced map[uint16]bool
	listeners []net.Listener
}

// New touches nothing until a server is announced. session is "" for a run that
// shares with no other. warn hears of a port that could not be shared.
func New(dataDir, session string, warn func(error)) *Ports {
	p := &Ports{session: newSession(dataDir, session), warn: warn, started: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Started supplies the way into the run.
func (p *Ports) Started(dial DialFunc) {
	p.dialRun = dial
	close(p.started)
}

// Listening announces a server of the run to its session.
func (p *Ports) Listening(port uint16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.announced[port] || p.ctx.Err() != nil {
		return
	}
	if p.announced == nil {
		p.announced = map[uint16]bool{}
	}
	p.announced[port] = true
	if p.session == nil {
		return
	}
	// Test suites listen on thousands of ports, and each costs a descriptor.
	if len(p.listeners) >= maxShared {
		p.dropOneShared()
	}
	listener, err := p.session.offer(port)
	if err != nil {
		p.warn(err)
		return
	}
	p.serveLocked(listener, func(peer net.Conn) { p.servePeer(peer, port) })
}

const maxShared = 1024

func (p *Ports) dropOneShared() {
	// The earliest servers are the likeliest to be meant for others, so they stay.
	middle := len(p.listeners) / 2
	if shared, ok := p.listeners[middle].(*offer); ok {
		_ = shared.Close()
		p.listeners = slices.Delete(p.listeners, middle, middle+1)
	}
}

func (p *Ports) isAnnounced(port uint16) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.announced[port]
}

// Serves reports whether this run or one of its session has announced a port.
func (p *Ports) Serves(port uint16) bool {
	return p.isAnnounced(port) || p.session != nil && len(p.session.offers(port)) > 0
}

// Dial connects to a server of this run, or else of its session.
func (p *Ports) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	if p.isAnnounced(port) {
		if conn, err := p.dialOwn(ctx, port); err == nil {
			return conn, nil
		}
	}
	if p.session == nil {
		return nil, syscall.ECONNREFUSED
	}
	return p.session.dial(ctx, port)
}

func (p *Ports) dialOwn(ctx context.Context, port uint16) (net.Conn, error) {
	select {
	case <-p.started:
		return p.dialRun(ctx, port)
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (p *Ports) serveLocked(listener net.Listener, serve func(net.Conn)) {
	p.listeners = append(p.listeners, listener)
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				// Out of descriptors, most likely, which passes.
				time.Sleep(50 * time.Millisecond)
				continue
			}
			go serve(conn)
		}
	}()
}

// Close withdraws every port. Connections end when the run's side of them does.
func (p *Ports) Close() {
	p.cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
	if p.session != nil && p.listeners != nil {
		p.session.tidy()
	}
	p.listeners = nil
}
