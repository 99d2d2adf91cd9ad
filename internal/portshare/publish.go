package portshare

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"github.com/jail-sandbox/jail/internal/relay"
)

// CheckFree says whether a port could be published now.
func CheckFree(port uint16) error {
	listeners, err := listenOnLoopback(port)
	for _, listener := range listeners {
		_ = listener.Close()
	}
	return err
}

// Publish carries connections from a port on the host's loopback into the run.
func (p *Ports) Publish(port uint16) error {
	listeners, err := listenOnLoopback(port)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, listener := range listeners {
		p.serveLocked(listener, func(visitor net.Conn) { p.serveVisitor(visitor, port) })
	}
	return err
}

func listenOnLoopback(port uint16) ([]net.Listener, error) {
	listen := func(address netip.Addr) (net.Listener, error) {
		return net.Listen("tcp", netip.AddrPortFrom(address, port).String())
	}
	v4, err := listen(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	if err == nil {
		var v6 net.Listener
		if v6, err = listen(netip.IPv6Loopback()); err == nil {
			return []net.Listener{v4, v6}, nil
		} else if !errors.Is(err, syscall.EADDRINUSE) {
			// The machine has no IPv6.
			return []net.Listener{v4}, nil
		}
		_ = v4.Close()
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return nil, fmt.Errorf("cannot publish port %d: %w; stop what uses it, or choose another above 1023", port, err)
}

// serverStart is how long a visitor waits for a server that is still starting.
// Its connection was accepted, so it has no reason to try again.
const serverStart = 10 * time.Second

func (p *Ports) serveVisitor(visitor net.Conn, port uint16) {
	for deadline := time.Now().Add(serverStart); ; time.Sleep(20 * time.Millisecond) {
		announced := p.isAnnounced(port)
		server, err := p.dialOwn(p.ctx, port)
		if err == nil {
			relay.Join(visitor, server)
			return
		}
		if announced || p.ctx.Err() != nil || time.Now().After(deadline) {
			relay.Reset(visitor)
			return
		}
	}
}
