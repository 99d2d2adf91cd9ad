package greeting

import (
	"errors"
	"io"
)

// MaxSize is the most that a greeting may take.
const MaxSize = 64 << 10

const (
	recordHeaderSize  = 5
	messageHeaderSize = 4
	typeClientHello   = 1

	extensionServerName = 0
	extensionALPN       = 16
)

// A Hello is what a TLS client asks for.
type Hello struct {
	// ServerName is as the client wrote it, or empty if it gave none.
	ServerName string
	// Protocols are the ALPN offers.
	Protocols []string
}

var errMalformedHello = errors.New("malformed TLS greeting")

// ReadHello reads the records that hold a ClientHello. Unlike crypto/tls it
// takes a name with a trailing dot, and versions that Go does not speak.
func ReadHello(stream io.Reader) (Hello, error) {
	stream = io.LimitReader(stream, MaxSize)
	var message []byte
	for {
		var header [recordHeaderSize]byte
		if _, err := io.ReadFull(stream, header[:]); err != nil {
			return Hello{}, errors.Join(errMalformedHello, err)
		}
		size := number(header[3:])
		if header[0] != recordHandshake || size == 0 || size > 1<<14 {
			return Hello{}, errMalformedHello
		}
		// The first byte alone shows most garbage for what it is.
		message = append(message, make([]byte, size)...)
		record := message[len(message)-size:]
		n, err := io.ReadAtLeast(stream, record, 1)
		if err == nil && message[0] == typeClientHello {
			_, err = io.ReadFull(stream, record[n:])
		}
		if err != nil || message[0] != typeClientHello {
			return Hello{}, errors.Join(errMalformedHello, err)
		}
		if len(message) < messageHeaderSize {
			continue
		}
		switch end := messageHeaderSize + number(message[1:messageHeaderSize]); {
		case end > MaxSize || end < len(message):
			return Hello{}, errMalformedHello
		case end == len(message):
			return parseHello(message[messageHeaderSize:])
		}
	}
}

func parseHello(body []byte) (Hello, error) {
	var hello Hello
	var malformed bool
	in := cursor{body, &malformed}
	in.take(2 + 32) // version, random
	in.vector(1)    // session
	in.vector(2)    // cipher suites
	in.vector(1)    // compression methods
	var extensions cursor
	if in.more() {
		extensions = in.vector(2)
	}
	for extensions.more() {
		kind, content := number(extensions.take(2)), extensions.vector(2)
		switch kind {
		case extensionServerName:
			names := content.vector(2)
			nameType, name := number(names.take(1)), names.vector(2)
			// Servers disagree on which of two names counts.
			if nameType != 0 || !name.more() || names.more() || content.more() || hello.ServerName != "" {
				return Hello{}, errMalformedHello
			}
			hello.ServerName = string(name.rest)
		case extensionALPN:
			for offers := content.vector(2); offers.more(); {
				hello.Protocols = append(hello.Protocols, string(offers.vector(1).rest))
			}
		}
	}
	if malformed || in.more() {
		return Hello{}, errMalformedHello
	}
	return hello, nil
}

// A cursor walks TLS's nested vectors. Reading past an end sets *malformed.
type cursor struct {
	rest      []byte
	malformed *bool
}

func (c *cursor) more() bool { return len(c.rest) > 0 }

func (c *cursor) take(size int) []byte {
	if size > len(c.rest) {
		c.rest, *c.malformed = nil, true
		return nil
	}
	taken := c.rest[:size]
	c.rest = c.rest[size:]
	return taken
}

func (c *cursor) vector(lengthSize int) cursor {
	return cursor{c.take(number(c.take(lengthSize))), c.malformed}
}

func number(bigEndian []byte) int {
	n := 0
	for _, b := range bigEndian {
		n = n<<8 | int(b)
	}
	return n
}
