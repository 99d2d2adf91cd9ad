package supervisor

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A sockaddr is an address as the command gave it.
type sockaddr []byte

const maxSockaddrSize = 128

func (c *call) readSockaddr(n int) (sockaddr, error) {
	size := c.int(n + 1)
	if size < 2 || size > maxSockaddrSize {
		return nil, unix.EINVAL
	}
	address := make(sockaddr, size)
	return address, c.read(c.args[n], address)
}

func (a sockaddr) family() int { return int(binary.NativeEndian.Uint16(a)) }

// destination reads an address as the kernel would, for which "any" means this host.
func (a sockaddr) destination() (netip.AddrPort, error) {
	const oldestInet6Size = 24
	var address netip.Addr
	switch family := a.family(); {
	case family == unix.AF_INET && len(a) >= unix.SizeofSockaddrInet4:
		address = netip.AddrFrom4([4]byte(a[4:8]))
	case family == unix.AF_INET6 && len(a) >= oldestInet6Size:
		address = netip.AddrFrom16([16]byte(a[8:24])).Unmap()
	case family == unix.AF_INET || family == unix.AF_INET6:
		return netip.AddrPort{}, unix.EINVAL
	default:
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	}
	if address == netip.IPv4Unspecified() {
		address = localhost
	} else if address == netip.IPv6Unspecified() {
		address = netip.IPv6Loopback()
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(a[2:])), nil
}

// unixPath is empty for an abstract name.
func (a sockaddr) unixPath() string {
	path, _, _ := bytes.Cut(a[2:], []byte{0})
	return string(path)
}

// apply passes our copy of an address to bind or connect.
func (a sockaddr) apply(trap uintptr, fd int) error {
	if _, _, errno := unix.Syscall(trap, uintptr(fd), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a))); errno != 0 {
		return errno
	}
	return nil
}
