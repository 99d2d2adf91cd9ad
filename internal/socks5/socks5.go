// Package socks5 is the server's side of a SOCKS5 CONNECT (RFC 1928), with
// optional password authentication (RFC 1929).
package socks5

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
)

// Version is the first byte of a SOCKS5 client.
const Version = 5

// A Status is the answer to a request.
type Status byte

// The statuses that this server gives.
const (
	Succeeded          Status = 0
	Failed             Status = 1
	NotAllowed         Status = 2
	HostUnreachable    Status = 4
	ConnectionRefused  Status = 5
	commandUnsupported Status = 7
	addressUnsupported Status = 8
)

const (
	methodNone     = 0
	methodPassword = 2
	methodRefused  = 0xff

	passwordVersion = 1
	commandConnect  = 1

	addressIPv4 = 1
	addressName = 3
	addressIPv6 = 4
)

// Accept reads a client's greeting and request, and no byte more. It returns
// the host as the client wrote it. With a nil checkPassword, anyone is served.
// The client has been told of an error; success still needs a [Reply].
func Accept(client io.ReadWriter, checkPassword func(string) bool) (host string, port uint16, err error) {
	in := &fields{from: client}
	if err := authenticate(in, client, checkPassword); err != nil {
		return "", 0, err
	}
	refuse := func(status Status, err error) (string, uint16, error) {
		return "", 0, errors.Join(err, Reply(client, status))
	}
	head := in.fixed(4)
	if in.err != nil || head[0] != Version {
		return refuse(Failed, errors.New("malformed SOCKS5 request"))
	}
	switch head[3] {
	case addressIPv4:
		host = netip.AddrFrom4([4]byte(in.fixed(4))).String()
	case addressIPv6:
		host = netip.AddrFrom16([16]byte(in.fixed(16))).String()
	case addressName:
		host = string(in.counted())
	default:
		return refuse(addressUnsupported, fmt.Errorf("unknown SOCKS5 address type %d", head[3]))
	}
	port = binary.BigEndian.Uint16(in.fixed(2))
	switch {
	case in.err != nil:
		return refuse(Failed, fmt.Errorf("incomplete SOCKS5 request: %w", in.err))
	case head[1] != commandConnect:
		return refuse(commandUnsupported, errors.New("SOCKS5 is served for CONNECT only"))
	}
	return host, port, nil
}

func authenticate(in *fields, out io.Writer, checkPassword func(string) bool) error {
	version, offered := in.fixed(1)[0], in.counted()
	method := byte(methodRefused)
	switch {
	case in.err != nil || version != Version:
	case checkPassword == nil && slices.Contains(offered, methodNone):
		method = methodNone
	case slices.Contains(offered, methodPassword):
		method = methodPassword
	}
	if _, err := out.Write([]byte{Version, method}); err != nil || method == methodNone {
		return err
	}
	if method == methodRefused {
		return errors.New("the SOCKS5 greeting offers no usable authentication method")
	}
	version, _, password := in.fixed(1)[0], in.counted(), in.counted()
	if in.err != nil || version != passwordVersion || checkPassword != nil && !checkPassword(string(password)) {
		_, err := out.Write([]byte{passwordVersion, 1})
		return errors.Join(errors.New("wrong SOCKS5 password"), err)
	}
	_, err := out.Write([]byte{passwordVersion, 0})
	return err
}

// Reply answers the request that [Accept] returned.
func Reply(client io.Writer, status Status) error {
	_, err := client.Write([]byte{Version, byte(status), 0, addressIPv4, 0, 0, 0, 0, 0, 0})
	return err
}

// fields reads a message piece by piece, and gives zeros after an error.
type fields struct {
	from io.Reader
	err  error
}

func (f *fields) fixed(size int) []byte {
	field := make([]byte, size)
	if f.err == nil {
		_, f.err = io.ReadFull(f.from, field)
	}
	return field
}

func (f *fields) counted() []byte { return f.fixed(int(f.fixed(1)[0])) }
