package supervisor

import (
	"context"
	"errors"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/loopback"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// connectIP closes socket.
func (s *Supervisor) connectIP(c *call, socket borrowedSocket, address sockaddr) reply {
	to, err := address.destination()
	switch {
	case err != nil:
	case socket.kind == unix.SOCK_DGRAM:
		err = s.connectUDP(socket, to)
	case address.family() != socket.family:
		err = unix.EAFNOSUPPORT
	case !isIdle(socket):
		// The kernel says how far it has got. Nothing can listen on port 0.
		err = unix.Connect(socket.fd, loopback.Sockaddr(socket.family, netip.AddrPortFrom(localhost, 0)))
	case to == netip.AddrPortFrom(localhost, loopback.ProxyPort):
		err = s.join(socket, s.spec.Network.ServeProxy)
	case s.loopback.Owns(unix.SOCK_STREAM, to):
		return s.connectDirectly(c, socket, loopback.Sockaddr(socket.family, to), func() {})
	case to.Port() == loopback.DNSPort:
		err = s.join(socket, s.loopback.AnswerStream)
	default:
		return s.later(c, pendingSignal, func(ctx context.Context) reply {
			defer socket.close()
			return outcome(s.admit(ctx, socket, to))
		})
	}
	socket.close()
	return outcome(err)
}

func isIdle(socket borrowedSocket) bool {
	info, err := unix.GetsockoptTCPInfo(socket.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && info.State == unix.BPF_TCP_CLOSE
}

// connectDirectly closes socket. A blocking one waits while the server's queue is full.
func (s *Supervisor) connectDirectly(c *call, socket borrowedSocket, to unix.Sockaddr, done func()) reply {
	finish := func(err error) reply {
		if err == nil || errors.Is(err, unix.EINPROGRESS) {
			s.sockets.release(socket.id)
		}
		socket.close()
		done()
		return outcome(err)
	}
	if !socket.blocks() {
		return finish(unix.Connect(socket.fd, to))
	}
	return s.later(c, nil, func(ctx context.Context) reply { return finish(loopback.Connect(ctx, socket.fd, to)) })
}

func (s *Supervisor) admit(ctx context.Context, socket borrowedSocket, to netip.AddrPort) error {
	serve, err := s.spec.Network.Admit(ctx, to)
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}
	if err = s.join(socket, serve); err != nil {
		serve(nil)
	}
	return err
}

func (s *Supervisor) join(socket borrowedSocket, serve func(net.Conn)) error {
	conn, err := s.loopback.Join(socket.fd)
	if err != nil {
		return err
	}
	s.sockets.release(socket.id)
	go serve(conn)
	return nil
}

// routeDatagram says where a UDP socket may really send.
func (s *Supervisor) routeDatagram(socket borrowedSocket, to netip.AddrPort) (unix.Sockaddr, error) {
	switch {
	case s.loopback.Owns(unix.SOCK_DGRAM, to):
	case to.Port() == loopback.DNSPort:
		return s.loopback.NameServer(socket.fd, to.Addr())
	case !to.Addr().IsLoopback():
		return nil, unix.ENETUNREACH
	case !s.Namespaces && to.Port() != 0:
		return nil, unix.ECONNREFUSED
	}
	return loopback.Sockaddr(socket.family, to), nil
}

// connectUDP is silent about a refusal, since programs connect a UDP socket
// just to learn their own address.
func (s *Supervisor) connectUDP(socket borrowedSocket, to netip.AddrPort) error {
	route, err := s.routeDatagram(socket, to)
	if err != nil {
		return err
	}
	return unix.Connect(socket.fd, route)
}

// sendTo may proceed in doubt: a UDP socket exists only inside a namespace or
// under Landlock's rules for it, and a Unix datagram socket only under those.
func (s *Supervisor) sendTo(c *call) reply {
	const maxDatagramSize = 64 << 10
	address, err := c.readSockaddr(4)
	if err != nil {
		return proceed
	}
	to, err := address.destination()
	if err != nil || s.Namespaces && to.Addr().IsLoopback() && to.Port() != loopback.DNSPort || c.args[2] > maxDatagramSize {
		return proceed
	}
	socket, err := s.borrowSocket(c, c.int(0))
	if err != nil {
		return proceed
	}
	defer socket.close()
	if socket.kind != unix.SOCK_DGRAM || socket.family == unix.AF_UNIX || s.wasInheritedSocket(socket) {
		return proceed
	}
	route, err := s.routeDatagram(socket, to)
	if err != nil {
		s.report(sandbox.KindConnect, to.String()+" (UDP)", "only TCP can leave the sandbox", "")
		return outcome(err)
	}
	data := make([]byte, c.args[2])
	if err := c.read(c.args[1], data); err != nil {
		return outcome(err)
	}
	return result(len(data), unix.Sendto(socket.fd, data, c.int(3)|unix.MSG_DONTWAIT, route))
}
