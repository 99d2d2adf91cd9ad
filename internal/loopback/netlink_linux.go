package loopback

import (
	"encoding/binary"
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// askKernel sends one netlink request, and passes each answer to visit.
func (l *Loopback) askKernel(protocol int, kind, flags uint16, body []byte, visit func([]byte)) error {
	fd, err := l.Socket(unix.AF_NETLINK, unix.SOCK_RAW, protocol)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, _ := binary.Append(nil, binary.NativeEndian, unix.NlMsghdr{
		Len: uint32(unix.SizeofNlMsghdr + len(body)), Type: kind, Flags: flags | unix.NLM_F_REQUEST,
	})
	if err := unix.Sendto(fd, append(request, body...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	for buffer := make([]byte, 8<<10); ; {
		n, _, err := unix.Recvfrom(fd, buffer, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		answers, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, answer := range answers {
			if answer.Header.Type != unix.NLMSG_DONE && answer.Header.Type != unix.NLMSG_ERROR {
				visit(answer.Data)
			} else if errno := -int32(binary.NativeEndian.Uint32(answer.Data)); errno != 0 {
				return unix.Errno(errno)
			} else {
				return nil
			}
		}
	}
}
