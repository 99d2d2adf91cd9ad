package supervisor

import (
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/sandbox"
)

const socketKindMask = 0xf

func (s *Supervisor) dispatchSockets(c *call) (reply, bool) {
	switch c.number {
	case unix.SYS_SOCKET:
		return s.socket(c.int(0), c.int(1), c.int(2)), true
	case unix.SYS_SOCKETPAIR:
		return s.datagramPair(c), true
	case unix.SYS_BIND:
		return s.bind(c), true
	case unix.SYS_LISTEN:
		return s.listen(c), true
	case unix.SYS_CONNECT:
		return s.connect(c), true
	case unix.SYS_SENDTO:
		return s.sendTo(c), true
	}
	return reply{}, false
}

// kernelGuardsSockets reports whether Landlock stops every connect that we
// would, whatever the command swaps in after we have looked.
func (s *Supervisor) kernelGuardsSockets() bool { return s.LandlockABI >= ABIUnixSockets }

func (s *Supervisor) socket(family, kind, protocol int) reply {
	switch family {
	case unix.AF_UNIX:
		return s.unixSocket(kind, protocol)
	case unix.AF_INET, unix.AF_INET6:
		return s.ipSocket(family, kind, protocol)
	case unix.AF_NETLINK:
		if !s.Namespaces && protocol != unix.NETLINK_ROUTE {
			return s.refuseQuietly("netlink sockets", unix.EPROTONOSUPPORT)
		}
		// The command may be about to list the interfaces.
		_ = s.loopback.Raise()
		return proceed
	}
	return s.refuseQuietly("sockets other than Unix, TCP and UDP", unix.EAFNOSUPPORT)
}

func (s *Supervisor) ipSocket(family, kind, protocol int) reply {
	isTCP := kind&socketKindMask == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	isUDP := kind&socketKindMask == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	switch {
	case kind&socketKindMask == unix.SOCK_RAW:
		return s.refuseQuietly("raw sockets", unix.EPERM)
	case !isTCP && !isUDP:
		return s.refuseQuietly("IP protocols other than TCP and UDP", unix.EPROTONOSUPPORT)
	case isUDP && !s.Namespaces && s.LandlockABI < ABIUDP:
		return s.refuseQuietly("UDP, which this kernel cannot confine without namespaces", unix.EPROTONOSUPPORT)
	}
	if err := s.loopback.Raise(); err != nil {
		return outcome(err)
	}
	if s.Namespaces && canBorrow() {
		return proceed
	}
	fd, err := s.loopback.Socket(family, kind, protocol)
	if err == nil && !s.Namespaces {
		// Only a capability can undo this, so no listener is ever reachable from afar.
		if err = unix.BindToDevice(fd, "lo"); err != nil {
			closeFD(fd)
		} else if isUDP {
			s.loopback.Adopt(fd, false)
		}
	}
	return s.giveSocket(fd, kind, err)
}

func (s *Supervisor) giveSocket(fd, kind int, err error) reply {
	if err == nil && !canBorrow() {
		s.keepSocket(fd)
	}
	return giveFile(fd, err, kind&unix.SOCK_CLOEXEC != 0)
}

// bind may proceed in doubt: the worst that a swapped argument can make is a
// socket's name in a writable folder, which nothing can read or run.
func (s *Supervisor) bind(c *call) reply {
	s.releaseBoundSockets(c)
	if address, err := c.readSockaddr(1); err == nil && address.family() == unix.AF_UNIX {
		return s.bindUnix(c, address)
	}
	return proceed
}

// listen may proceed in doubt: a listener that we miss is only out of the run's reach.
func (s *Supervisor) listen(c *call) reply {
	socket, err := s.borrowSocket(c, c.int(0))
	if err != nil {
		return proceed
	}
	defer socket.close()
	if socket.family == unix.AF_UNIX {
		s.sockets.release(socket.id)
		return proceed
	}
	if err := unix.Listen(socket.fd, c.int(1)); err != nil {
		return outcome(err)
	}
	s.sockets.release(socket.id)
	s.loopback.Adopt(socket.fd, true)
	return outcome(nil)
}

func (s *Supervisor) connect(c *call) reply {
	address, err := c.readSockaddr(1)
	if err != nil {
		return outcome(err)
	}
	if family := address.family(); s.kernelGuardsSockets() && family != unix.AF_INET && family != unix.AF_INET6 {
		if family == unix.AF_UNIX {
			s.explainUnix(c, address)
		}
		return proceed
	}
	socket, err := s.borrowSocket(c, c.int(0))
	if err != nil {
		return outcome(err)
	}
	switch {
	case s.wasInheritedSocket(socket):
		// It belongs to the host's network, whatever the run's namespace.
		socket.close()
		s.report(sandbox.KindConnect, "an inherited socket", "it can't be connected elsewhere", "")
		return outcome(unix.EACCES)
	case address.family() == unix.AF_UNSPEC, socket.family == unix.AF_NETLINK:
		defer socket.close()
		return outcome(address.apply(unix.SYS_CONNECT, socket.fd))
	case socket.family == unix.AF_UNIX:
		return s.connectUnix(c, socket, address)
	}
	return s.connectIP(c, socket, address)
}
