package netproxy

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/jail-sandbox/jail/internal/greeting"
	"github.com/jail-sandbox/jail/internal/relay"
)

// A tunnel is a stream to an allowed host. What the client says first decides
// whether its bytes are just carried, or served as requests. Nothing waits for
// that: the server is heard from the start, and so is a client whose first
// bytes could still be anything.
type tunnel struct {
	*Server
	client *client
	route  *route
	server net.Conn

	// greeting is what the client has said; the server has its first passed bytes.
	greeting []byte
	passed   int
	// spoiled is set if the server's connection is no longer as good as new.
	spoiled atomic.Bool
	// answers is closed once the server's bytes are no longer carried.
	answers chan struct{}
	// withheld is what the server said and the client has not been given.
	withheld []byte
}

// carry serves a tunnel to its end.
func (s *Server) carry(c *client, r *route, server net.Conn) {
	_ = c.SetReadDeadline(time.Time{})
	c.own(func() { _ = server.Close() })
	t := &tunnel{Server: s, client: c, route: r, server: server, answers: make(chan struct{})}
	go t.carryAnswers(r.opened(), len(r.rules) > 0)
	if r.inside {
		t.carryRest()
		return
	}
	protocol, err := t.classify()
	switch {
	case err != nil:
		t.abort(err)
	case protocol == greeting.TLS:
		t.serveTLS()
	case protocol == greeting.HTTP1, protocol == greeting.HTTP2 && r.opened():
		t.serveRequests(t.client, "http", t.reclaim())
	case protocol == greeting.HTTP2:
		t.carryHTTP2()
	case len(r.rules) > 0:
		t.refuseUnseen()
	default:
		t.carryRest()
	}
}

func (t *tunnel) carryAnswers(opened, ruled bool) {
	defer close(t.answers)
	var err error
	if opened {
		first := make([]byte, 512)
		var n int
		n, err = t.server.Read(first)
		if n > 0 {
			t.spoiled.Store(true)
			if isHTTP2Settings(first[:n]) {
				// Its client does not wait for this, and will be served by us.
				t.withheld = first[:n]
				return
			}
			if ruled {
				t.client.stopReading()
				return
			}
			_, err = t.client.Write(first[:n])
		}
	}
	if err == nil {
		var moved int64
		if moved, err = relay.Copy(t.client.Conn, t.server, relay.Unlimited); moved > 0 {
			t.spoiled.Store(true)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		relay.Finish(t.client.Conn, t.server, err)
	}
}

func isHTTP2Settings(frame []byte) bool {
	const headerSize, typeSettings = 9, 4
	return len(frame) >= headerSize && frame[0] == 0 && frame[3] == typeSettings && [4]byte(frame[5:headerSize]) == [4]byte{}
}

// reclaim stops carrying, and puts the greeting back. It returns the server's
// connection if that is unused.
func (t *tunnel) reclaim() net.Conn {
	_ = t.server.SetReadDeadline(time.Now())
	<-t.answers
	_ = t.server.SetReadDeadline(time.Time{})
	t.client.unread(t.greeting)
	if t.passed > 0 || t.spoiled.Load() {
		_ = t.server.Close()
		return nil
	}
	return t.server
}

var errLongRequestLine = errors.New("a request line longer than 64 KiB")

// classify reads until the protocol is known. It returns Undecided if the
// stream ends first.
func (t *tunnel) classify() (greeting.Protocol, error) {
	var classifier greeting.Classifier
	overflowed := false
	for buffer := make([]byte, 2048); ; {
		n, err := t.client.Read(buffer)
		t.greeting = append(t.greeting, buffer[:n]...)
		switch protocol := classifier.Feed(buffer[:n]); {
		case overflowed && protocol > greeting.Other:
			return protocol, errLongRequestLine
		case protocol != greeting.Undecided || errors.Is(err, io.EOF) || t.client.deaf.Load():
			return protocol, nil
		case err != nil:
			return protocol, err
		case len(t.route.rules) == 0:
			if err := t.passGreeting(); err != nil {
				return protocol, err
			}
		case len(t.greeting) > greeting.MaxSize:
			return greeting.Other, nil
		}
		if len(t.greeting) > greeting.MaxSize {
			t.greeting, t.passed, overflowed = t.greeting[:0], 0, true
		}
	}
}

func (t *tunnel) passGreeting() error {
	if t.passed == len(t.greeting) {
		return nil
	}
	n, err := t.server.Write(t.greeting[t.passed:])
	t.passed += n
	return err
}

// carryRest carries the client's bytes unseen.
func (t *tunnel) carryRest() {
	t.greeting, t.client.pending = append(t.greeting, t.client.pending...), nil
	err := t.passGreeting()
	t.greeting = nil
	if err == nil {
		_, err = relay.Copy(t.server, t.client.Conn, relay.Unlimited)
	}
	t.finish(err)
}

// carryHTTP2 carries plain HTTP/2 unchanged, as long as it names the right host.
func (t *tunnel) carryHTTP2() {
	stream := io.MultiReader(bytes.NewReader(t.greeting), t.client)
	t.finish(greeting.CopyHTTP2(&skipping{t.server, t.passed}, stream, func(authority string) error {
		claimed, err := t.claim(t.route, authority)
		if err == nil && len(claimed.rules) > 0 {
			err = t.report(unseenRefusal(claimed))
		}
		return err
	}))
}

// skipping drops the first bytes that are written to it.
type skipping struct {
	io.Writer
	skip int
}

func (s *skipping) Write(p []byte) (int, error) {
	skipped := min(s.skip, len(p))
	s.skip -= skipped
	n, err := s.Writer.Write(p[skipped:])
	return skipped + n, err
}

// finish ends the client's direction, and waits for the server's.
func (t *tunnel) finish(err error) {
	t.client.doneSending()
	// A server that has hung up may have said why, so a failed write lets the
	// other direction run out.
	if _, refused := errors.AsType[*refusal](err); refused {
		t.abort(err)
		return
	}
	if err == nil {
		_ = relay.CloseWrite(t.server)
	} else {
		_ = t.server.SetReadDeadline(time.Now().Add(lastWords))
		_ = t.client.SetWriteDeadline(time.Now().Add(lastWords))
	}
	<-t.answers
	if t.withheld != nil {
		_, _ = t.client.Write(t.withheld)
		relay.Pump(t.client.Conn, t.server)
	}
	if err != nil {
		relay.Reset(t.server)
	}
	_ = t.client.Close()
}

// lastWords is how long a broken tunnel still carries the server's bytes.
const lastWords = 250 * time.Millisecond

func (t *tunnel) abort(err error) {
	relay.Finish(t.server, t.client.Conn, err)
	_ = t.client.Close()
}

// refuseUnseen ends a stream that request rules cannot be applied to.
func (t *tunnel) refuseUnseen() {
	if len(t.greeting) > 0 || t.client.deaf.Load() {
		_ = t.report(unseenRefusal(t.route))
	}
	t.abort(errors.ErrUnsupported)
}

func unseenRefusal(r *route) *refusal {
	return refuse(r.target, r.via, RequestRule, r.rules[0].String(),
		"give the rule's host the port that it is meant for", "has request rules, so it takes HTTP only")
}

// serveRequests serves a stream as HTTP. spare is an unused connection to the
// server, or nil.
func (t *tunnel) serveRequests(stream net.Conn, scheme string, spare net.Conn) {
	v := &visit{client: t.client, tunnel: t.route, scheme: scheme}
	if spare != nil {
		v.spare.Store(&spare)
	}
	t.serveHTTP(stream, v)
}
