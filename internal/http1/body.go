package http1

import (
	"io"

	"github.com/jail-sandbox/jail/internal/relay"
)

type body struct {
	link   *link
	source io.Reader
	// sized is the source, where the length is known.
	sized    *io.LimitedReader
	complete bool
	release  func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if err == io.EOF {
		if b.sized != nil && b.sized.N > 0 {
			return n, io.ErrUnexpectedEOF
		}
		b.complete = true
	}
	return n, err
}

// WriteTo offers the socket itself to an [io.ReaderFrom], as an
// [*io.LimitedReader].
func (b *body) WriteTo(w io.Writer) (int64, error) {
	if b.complete {
		return 0, nil
	}
	direct, ok := w.(io.ReaderFrom)
	if !ok || b.sized == nil {
		return relay.Buffered(w, b)
	}
	early, _ := b.link.reader.Peek(int(min(int64(b.link.reader.Buffered()), b.sized.N)))
	n, err := w.Write(early)
	_, _ = b.link.reader.Discard(n)
	written := int64(n)
	if err == nil && written < b.sized.N {
		var rest int64
		rest, err = direct.ReadFrom(&io.LimitedReader{R: b.link.conn, N: b.sized.N - written})
		written += rest
	}
	b.sized.N -= written
	if b.complete = b.sized.N == 0; err == nil && !b.complete {
		err = io.ErrUnexpectedEOF
	}
	return written, err
}

func (b *body) Close() error {
	b.release()
	return nil
}

// upgraded is the connection after a change of protocol.
type upgraded struct{ *link }

func (u upgraded) Read(p []byte) (int, error)  { return u.reader.Read(p) }
func (u upgraded) Write(p []byte) (int, error) { return u.conn.Write(p) }
func (u upgraded) CloseWrite() error           { return relay.CloseWrite(u.conn) }
func (u upgraded) Close() error                { return u.conn.Close() }
