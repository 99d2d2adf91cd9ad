//go:build unix

package main

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"
)

const request = "GET / HTTP/1.0\r\n\r\n"

var socketActions = map[string]action{
	"send":          func(args []string) error { return send(args[0], args[1]) },
	"talk-to-self":  talkToSelf,
	"sendmsg":       sendUnconnected,
	"send-via-pair": sendViaPair,
	"send-raw":      sendRaw,
	"socketpair":    useSocketPair,
}

func send(network, address string) error {
	conn, err := net.DialTimeout(network, address, time.Minute)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, request); err != nil {
		return err
	}
	if _, datagrams := conn.(net.PacketConn); datagrams && network != "unix" {
		return nil
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

// talkToSelf serves one request at an address, and makes it.
func talkToSelf(args []string) error {
	listener, err := net.Listen(args[0], args[1])
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
		}
	}()
	return send(args[0], listener.Addr().String())
}

func loopbackAddress(address string) *unix.SockaddrInet4 {
	to := netip.MustParseAddrPort(address)
	if !to.Addr().IsLoopback() {
		panic("the probe sends only to loopback")
	}
	return &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
}

// sendUnconnected names the receiver only inside a message header, where a
// seccomp filter can't see it.
func sendUnconnected(args []string) error {
	family, to := unix.AF_UNIX, unix.Sockaddr(&unix.SockaddrUnix{Name: args[1]})
	if args[0] == "udp" {
		family, to = unix.AF_INET, loopbackAddress(args[1])
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	return unix.Sendmsg(fd, []byte(request), nil, to, 0)
}

// sendViaPair gets its socket without calling socket.
func sendViaPair(args []string) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	return unix.Sendmsg(pair[0], []byte(request), nil, &unix.SockaddrUnix{Name: args[0]}, 0)
}

// sendRaw writes a UDP header of its own.
func sendRaw(args []string) error {
	to := loopbackAddress(args[0])
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_UDP)
	if err != nil {
		return lacking("raw sockets", err, unix.EPERM)
	}
	port := uint16(to.Port)
	packet, err := binary.Append(nil, binary.BigEndian, [...]uint16{port, port, uint16(8 + len(request)), 0})
	if err != nil {
		return err
	}
	return unix.Sendto(fd, append(packet, request...), 0, &unix.SockaddrInet4{Addr: to.Addr})
}

func useSocketPair([]string) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	if err := unix.Sendto(pair[0], []byte(request), 0, nil); err != nil {
		return err
	}
	if n, err := unix.Read(pair[1], make([]byte, len(request))); n != len(request) {
		return errors.Join(io.ErrUnexpectedEOF, err)
	}
	return nil
}
