package loopback

import (
	"context"
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

func familyOf(address netip.Addr) int {
	if address.Is4() {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

// Sockaddr spells an address for a socket of the given family.
func Sockaddr(family int, at netip.AddrPort) unix.Sockaddr {
	if family == unix.AF_INET && at.Addr().Is4() {
		return &unix.SockaddrInet4{Port: int(at.Port()), Addr: at.Addr().As4()}
	}
	return &unix.SockaddrInet6{Port: int(at.Port()), Addr: at.Addr().As16()}
}

func addrPortOf(address unix.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

func localAddress(fd int) netip.AddrPort {
	address, _ := unix.Getsockname(fd)
	return addrPortOf(address)
}

// towardIPv4 spells an IPv4 address of ours for a socket of either family.
func towardIPv4(fd int, at netip.AddrPort) unix.Sockaddr {
	family, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	if family == unix.AF_INET6 {
		// If this fails, so does the connect.
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	return Sockaddr(family, at)
}

// Connect returns once a socket is connected, has failed to, or ctx has ended.
func Connect(ctx context.Context, fd int, to unix.Sockaddr) error {
	err := unix.Connect(fd, to)
	if !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EINTR) {
		return err
	}
	if err := await(ctx, fd, unix.POLLOUT); err != nil {
		return err
	}
	errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if errno != 0 {
		return unix.Errno(errno)
	}
	return err
}

func await(ctx context.Context, fd int, events int16) error {
	const milliseconds = 50
	for ctx.Err() == nil {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, milliseconds); n > 0 {
			return nil
		}
	}
	return context.Cause(ctx)
}
