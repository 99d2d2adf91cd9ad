package loopback

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// privileged runs work away from the supervisor's thread, which has given up
// its capabilities.
func privileged(work func() error) error {
	done := make(chan error)
	go func() { done <- work() }()
	return <-done
}

func (l *Loopback) raise() error {
	if l.factory == nil {
		return nil
	}
	fd, err := l.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return privileged(func() error { return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request) })
}

// claim makes an address local to the run's own namespace.
func (l *Loopback) claim(address netip.Addr) error {
	if address.IsLoopback() {
		return nil
	}
	const loopbackIndex = 1
	raw := address.AsSlice()
	body, _ := binary.Append(nil, binary.NativeEndian, struct {
		unix.IfAddrmsg
		unix.RtAttr
	}{
		// With the host's scope, no address looks like a way out.
		unix.IfAddrmsg{
			Family: uint8(familyOf(address)), Prefixlen: uint8(address.BitLen()),
			Flags: unix.IFA_F_NODAD, Scope: unix.RT_SCOPE_HOST, Index: loopbackIndex,
		},
		unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(raw)), Type: unix.IFA_LOCAL},
	})
	const flags = unix.NLM_F_CREATE | unix.NLM_F_REPLACE | unix.NLM_F_ACK
	return l.askKernel(unix.NETLINK_ROUTE, unix.RTM_NEWADDR, flags, append(body, raw...), func([]byte) {})
}
