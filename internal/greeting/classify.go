// Package greeting recognises the protocol and the host that a client's first
// bytes name.
package greeting

import "golang.org/x/net/http/httpguts"

// A Protocol is what a stream turned out to be.
type Protocol uint8

// The protocols that name a host, and the two other outcomes.
const (
	// Undecided means that more bytes are needed. No server can have acted on
	// the bytes so far as a request, so they are safe to pass on.
	Undecided Protocol = iota
	Other
	HTTP1
	// HTTP2 is HTTP/2 with no TLS, as plaintext gRPC uses it.
	HTTP2
	TLS
)

// A Classifier recognises a stream however it is cut into pieces, in constant
// memory. It takes for HTTP whatever a lenient server would. The zero value is
// ready.
type Classifier struct {
	protocol Protocol
	start    [len(http2Start)]byte
	seen     int
	place    linePlace
	// matched counts the bytes of versionMark that the line ends with.
	matched int
}

type linePlace uint8

const (
	beforeMethod linePlace = iota
	inMethod
	afterMethod
)

const (
	http2Start  = "PRI * HTTP/2"
	versionMark = " http/"

	recordAlert     = 21
	recordHandshake = 22
)

// Feed takes the stream's next bytes. Once decided, the answer stays.
func (c *Classifier) Feed(data []byte) Protocol {
	for _, b := range data {
		if c.protocol != Undecided {
			break
		}
		if c.seen < len(c.start) {
			c.start[c.seen] = b
			c.seen++
		}
		if first := c.start[0]; first == recordHandshake || first == recordAlert {
			c.protocol = classifyRecord(c.start[:c.seen])
		} else {
			c.protocol = c.scanLine(b)
		}
	}
	return c.protocol
}

// classifyRecord tells TLS from a binary protocol that happens to start alike,
// as a length prefix does.
func classifyRecord(start []byte) Protocol {
	switch {
	case len(start) >= 2 && start[1] >= 0x10:
		return Other
	case len(start) >= 3 && start[1] == 3 && start[2] >= 1 && start[2] <= 4:
		return TLS
	case len(start) <= recordHeaderSize:
		return Undecided
	case start[0] == recordHandshake && start[recordHeaderSize] == typeClientHello && (start[3] != 0 || start[4] != 0):
		return TLS
	}
	return Other
}

func (c *Classifier) scanLine(b byte) Protocol {
	blank := b == ' ' || b >= '\t' && b <= '\r'
	switch {
	case c.place == beforeMethod && blank:
		return Undecided
	case b == '\n':
		return Other
	case blank:
		c.place, c.matched = afterMethod, 1
	case c.place != afterMethod:
		if !httpguts.IsTokenRune(rune(b)) {
			return Other
		}
		c.place = inMethod
	case c.matched == len(versionMark) && b >= '0' && b <= '9':
		if string(c.start[:]) == http2Start {
			return HTTP2
		}
		return HTTP1
	case c.matched < len(versionMark) && lower(b) == versionMark[c.matched]:
		c.matched++
	default:
		c.matched = 0
	}
	return Undecided
}

func lower(b byte) byte {
	if b >= 'A' && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}
