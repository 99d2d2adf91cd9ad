package loopback

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync"

	"golang.org/x/sys/unix"
)

// DNSPort is the port on which every address answers name lookups.
const DNSPort = 53

// maxStubs bounds the addresses that a command can make us claim.
const maxStubs = 16

type dnsStubs struct {
	mu sync.Mutex
	// at maps a name server's address to the socket that stands in for it.
	at map[netip.Addr]netip.AddrPort
}

// NameServer returns where a UDP socket must send what it meant for a name
// server. In the run's own namespace that is the very address, since some
// resolvers check where an answer came from.
func (l *Loopback) NameServer(fd int, server netip.Addr) (unix.Sockaddr, error) {
	l.dns.mu.Lock()
	defer l.dns.mu.Unlock()
	wanted := netip.AddrPortFrom(server, DNSPort)
	if l.factory == nil {
		wanted = netip.AddrPortFrom(localhost, 0)
	}
	stub, ok := l.dns.at[wanted.Addr()]
	if !ok {
		if len(l.dns.at) == maxStubs {
			return nil, unix.ENETUNREACH
		}
		err := privileged(func() (err error) {
			stub, err = l.startStub(wanted)
			return err
		})
		if err != nil {
			return nil, err
		}
		if l.dns.at == nil {
			l.dns.at = map[netip.Addr]netip.AddrPort{}
		}
		l.dns.at[wanted.Addr()] = stub
	}
	if stub.Addr().Is4() {
		return towardIPv4(fd, stub), nil
	}
	return Sockaddr(unix.AF_INET6, stub), nil
}

func (l *Loopback) startStub(at netip.AddrPort) (netip.AddrPort, error) {
	if err := l.claim(at.Addr()); err != nil {
		return at, err
	}
	fd, err := l.bound(unix.SOCK_DGRAM, at)
	if err != nil {
		return at, err
	}
	at = localAddress(fd)
	socket, err := adopt(fd, net.FilePacketConn)
	if err != nil {
		return at, err
	}
	l.closeAtEnd(socket)
	go l.answerDatagrams(socket)
	return at, nil
}

func (l *Loopback) answerDatagrams(socket net.PacketConn) {
	for query := make([]byte, 4096); ; {
		n, from, err := socket.ReadFrom(query)
		if err != nil {
			return
		}
		sender, _ := netip.ParseAddrPort(from.String())
		if l.factory == nil && !l.Owns(unix.SOCK_DGRAM, sender) {
			continue
		}
		if answer := l.network.AnswerDNS(l.ctx, query[:n]); answer != nil {
			_, _ = socket.WriteTo(answer, from) // The resolver asks again.
		}
	}
}

// AnswerStream serves name lookups over TCP, and closes the connection.
func (l *Loopback) AnswerStream(conn net.Conn) {
	defer conn.Close()
	for {
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(conn, query); err != nil {
			return
		}
		answer := l.network.AnswerDNS(l.ctx, query)
		if answer == nil {
			return
		}
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...)); err != nil {
			return
		}
	}
}
