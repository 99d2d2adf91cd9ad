package loopback

import (
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

// ProxyPort is where the command is told that the proxy listens. It lies above
// the ports that Linux hands out by itself.
const ProxyPort = 61080

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// A Factory makes a socket in the run's network namespace.
type Factory func(family, kind, protocol int) (int, error)

// A Loopback is safe for concurrent use.
type Loopback struct {
	network sandbox.Network
	// factory is nil where the run shares the host's interface.
	factory Factory
	// member is the pid of a process in the run's network namespace.
	member int
	// Raise brings the interface up. It does so once, at the first call.
	Raise func() error

	ctx    context.Context
	cancel context.CancelFunc

	owned owned
	door  door
	dns   dnsStubs

	mu      sync.Mutex
	servers []io.Closer
}

// New returns the loopback of a run. A nil factory means the host's.
func New(network sandbox.Network, factory Factory, member int) *Loopback {
	l := &Loopback{network: network, factory: factory, member: member}
	l.door.listener = -1
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.Raise = sync.OnceValue(l.raise)
	return l
}

// Close stops every server of ours.
func (l *Loopback) Close() {
	l.cancel()
	l.door.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, server := range l.servers {
		_ = server.Close()
	}
}

func (l *Loopback) closeAtEnd(server io.Closer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.servers = append(l.servers, server)
}

// Socket makes a socket in the run's network namespace.
func (l *Loopback) Socket(family, kind, protocol int) (int, error) {
	if l.factory != nil {
		return l.factory(family, kind, protocol)
	}
	return unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
}

// bound returns a non-blocking socket on an address, listening if it is a stream.
func (l *Loopback) bound(kind int, at netip.AddrPort) (int, error) {
	family := familyOf(at.Addr())
	fd, err := l.Socket(family, kind|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return -1, err
	}
	if err = unix.Bind(fd, Sockaddr(family, at)); err == nil && kind == unix.SOCK_STREAM {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// ListenAsProxy opens the proxy's port for real, in a namespace where no
// supervisor hears of connections.
func (l *Loopback) ListenAsProxy() error {
	if err := l.Raise(); err != nil {
		return err
	}
	fd, err := l.bound(unix.SOCK_STREAM, netip.AddrPortFrom(localhost, ProxyPort))
	if err != nil {
		return err
	}
	listener, err := adopt(fd, net.FileListener)
	if err != nil {
		return err
	}
	l.closeAtEnd(listener)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.network.ServeProxy(conn)
		}
	}()
	return nil
}

// Dial connects to a server of the run.
func (l *Loopback) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	for _, address := range [...]netip.Addr{localhost, netip.IPv6Loopback()} {
		to := netip.AddrPortFrom(address, port)
		if l.factory == nil && !l.Owns(unix.SOCK_STREAM, to) {
			continue
		}
		if conn, err := l.dial(ctx, to); err == nil {
			return conn, nil
		}
	}
	return nil, unix.ECONNREFUSED
}

func (l *Loopback) dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	family := familyOf(to.Addr())
	fd, err := l.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := Connect(ctx, fd, Sockaddr(family, to)); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return adopt(fd, net.FileConn)
}

// adopt hands a descriptor to the net package, and closes it.
func adopt[T any](fd int, from func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return from(file)
}
