package loopback

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// The door is the listener at which the command's sockets are joined to ours.
// It accepts only the connection that it has just made, so it serves nobody
// else on a shared interface.
type door struct {
	mu       sync.Mutex
	listener int
	address  netip.AddrPort
}

func (d *door) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listener >= 0 {
		_ = unix.Close(d.listener)
		d.listener = -1
	}
}

// Join connects one of the command's TCP sockets to a new one, and returns that.
func (l *Loopback) Join(theirs int) (net.Conn, error) {
	ours, err := l.join(theirs)
	if err != nil {
		return nil, err
	}
	return adopt(ours, net.FileConn)
}

func (l *Loopback) join(theirs int) (ours int, err error) {
	d := &l.door
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := context.Cause(l.ctx); err != nil {
		return -1, err
	}
	if d.listener < 0 {
		if d.listener, err = l.bound(unix.SOCK_STREAM, netip.AddrPortFrom(localhost, 0)); err != nil {
			return -1, err
		}
		d.address = localAddress(d.listener)
	}
	if l.factory == nil {
		// Strangers could have filled the queue.
		_, _ = d.accept(netip.AddrPort{})
	}
	if err := unix.Connect(theirs, towardIPv4(theirs, d.address)); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return -1, err
	}
	expected := localAddress(theirs)
	if ours, err = d.accept(expected); !errors.Is(err, unix.EAGAIN) {
		return ours, err
	}
	// Under load, the kernel finishes the handshake later.
	ctx, cancel := context.WithTimeoutCause(l.ctx, 5*time.Second, unix.ETIMEDOUT)
	defer cancel()
	for errors.Is(err, unix.EAGAIN) {
		if err = await(ctx, d.listener, unix.POLLIN); err == nil {
			ours, err = d.accept(expected)
		}
	}
	return ours, err
}

// accept closes every waiting connection up to the expected one.
func (d *door) accept(expected netip.AddrPort) (int, error) {
	for {
		fd, peer, err := unix.Accept4(d.listener, unix.SOCK_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ECONNABORTED):
		case err != nil:
			return -1, err
		case addrPortOf(peer) == expected:
			return fd, nil
		default:
			_ = unix.Close(fd)
		}
	}
}
