package loopback

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// owned remembers the run's listeners and datagram sockets by inode. A port
// alone would not do, since another process may take it over.
type owned struct {
	mu     sync.Mutex
	inodes map[uint64]struct{}
	ports  map[uint16]struct{}
}

// Adopt records a socket as the run's own, and announces it if it listens.
func (l *Loopback) Adopt(fd int, listens bool) {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return
	}
	port := localAddress(fd).Port()
	l.owned.mu.Lock()
	if l.owned.inodes == nil {
		l.owned.inodes, l.owned.ports = map[uint64]struct{}{}, map[uint16]struct{}{}
	}
	l.owned.inodes[stat.Ino] = struct{}{}
	if listens {
		l.owned.ports[port] = struct{}{}
	}
	l.owned.mu.Unlock()
	if listens {
		l.network.Listening(port)
	}
}

// Owns reports whether what is sent to a loopback address would reach a socket
// of the run, and could reach no other.
func (l *Loopback) Owns(kind int, to netip.AddrPort) bool {
	l.owned.mu.Lock()
	defer l.owned.mu.Unlock()
	if _, ever := l.owned.ports[to.Port()]; !to.Addr().IsLoopback() || kind == unix.SOCK_STREAM && !ever {
		return false
	}
	found := false
	for _, socket := range l.receivers(kind, to.Port()) {
		_, ours := l.owned.inodes[socket.inode]
		switch address := socket.at.Addr(); {
		case socket.at.Port() != to.Port():
		case address != to.Addr() && !address.IsUnspecified():
		case address.Is4() && !to.Addr().Is4():
		case !ours:
			return false
		default:
			found = true
		}
	}
	return found
}

type receiver struct {
	at    netip.AddrPort
	inode uint64
}

const tcpListen = 10

// receivers lists at least the listeners, or the UDP sockets, on a port.
func (l *Loopback) receivers(kind int, port uint16) []receiver {
	var all []receiver
	for _, family := range [...]uint8{unix.AF_INET, unix.AF_INET6} {
		some, err := l.askForReceivers(family, kind, port)
		if err != nil {
			// The kernel was built without socket diagnostics.
			some = l.readReceivers(family, kind)
		}
		all = append(all, some...)
	}
	return all
}

// askForReceivers speaks struct inet_diag_req_v2 and struct inet_diag_msg.
func (l *Loopback) askForReceivers(family uint8, kind int, port uint16) (found []receiver, err error) {
	protocol, states := uint8(unix.IPPROTO_TCP), uint32(1<<tcpListen)
	if kind == unix.SOCK_DGRAM {
		protocol, states = unix.IPPROTO_UDP, ^uint32(0)
	}
	request := make([]byte, 56)
	request[0], request[1] = family, protocol
	binary.NativeEndian.PutUint32(request[4:], states)
	binary.BigEndian.PutUint16(request[8:], port)
	err = l.askKernel(unix.NETLINK_SOCK_DIAG, unix.SOCK_DIAG_BY_FAMILY, unix.NLM_F_DUMP, request, func(answer []byte) {
		address := netip.AddrFrom16([16]byte(answer[8:24])).Unmap()
		if family == unix.AF_INET {
			address = netip.AddrFrom4([4]byte(answer[8:12]))
		}
		found = append(found, receiver{
			netip.AddrPortFrom(address, binary.BigEndian.Uint16(answer[4:])), uint64(binary.NativeEndian.Uint32(answer[68:])),
		})
	})
	return found, err
}

func (l *Loopback) readReceivers(family uint8, kind int) (found []receiver) {
	file := "tcp"
	if kind == unix.SOCK_DGRAM {
		file = "udp"
	}
	if family == unix.AF_INET6 {
		file += "6"
	}
	table, _ := os.ReadFile("/proc/" + strconv.Itoa(l.member) + "/net/" + file)
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 10 || kind == unix.SOCK_STREAM && fields[3] != "0A" {
			continue
		}
		addressText, portText, _ := strings.Cut(fields[1], ":")
		raw, _ := hex.DecodeString(addressText)
		for word := range slices.Chunk(raw, 4) {
			slices.Reverse(word) // Both architectures are little-endian.
		}
		port, _ := strconv.ParseUint(portText, 16, 16)
		inode, _ := strconv.ParseUint(fields[9], 10, 64)
		if address, ok := netip.AddrFromSlice(raw); ok {
			found = append(found, receiver{netip.AddrPortFrom(address.Unmap(), uint16(port)), inode})
		}
	}
	return found
}
