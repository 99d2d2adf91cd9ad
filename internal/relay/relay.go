// Package relay carries bytes between connections. On Linux they stay in the
// kernel, and an idle connection holds no buffer.
package relay

import (
	"io"
	"math"
	"net"
	"sync"
)

// Unlimited makes [Copy] go on until the source ends.
const Unlimited = math.MaxInt64

// Join carries both directions until both have ended, then closes a and b.
func Join(a, b net.Conn) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		Pump(a, b)
	}()
	Pump(b, a)
	<-done
	_ = a.Close()
	_ = b.Close()
}

// Pump carries one direction to its end, and passes that end on.
func Pump(dst, src net.Conn) {
	_, err := Copy(dst, src, Unlimited)
	Finish(dst, src, err)
}

// Finish passes on the way in which a direction ended. After a clean end the
// other direction stays open; an error resets both sides, so that a stream that
// was cut short does not look complete.
func Finish(dst, src net.Conn, err error) {
	if err != nil {
		Reset(dst)
		Reset(src)
		return
	}
	_ = CloseWrite(dst)
}

// CloseWrite ends the stream towards conn's peer, or closes conn if it cannot
// be half-closed.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// Reset closes conn so that its peer sees an error.
func Reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// Copy moves up to limit bytes from src to dst, each as soon as it arrives.
// The end of src is not an error.
func Copy(dst, src net.Conn, limit int64) (int64, error) {
	moved, handled, err := splice(dst, src, limit)
	if handled {
		return moved, err
	}
	rest, err := Buffered(dst, io.LimitReader(src, limit-moved))
	return moved + rest, err
}

const (
	idleBuffer = 4 << 10
	bulkBuffer = 256 << 10
)

var bulkBuffers = sync.Pool{New: func() any { return new([bulkBuffer]byte) }}

// Buffered is io.Copy with a small buffer, and a large one while data is
// plentiful.
func Buffered(dst io.Writer, src io.Reader) (moved int64, err error) {
	small := make([]byte, idleBuffer)
	var bulk *[bulkBuffer]byte
	defer func() {
		if bulk != nil {
			bulkBuffers.Put(bulk)
		}
	}()
	for {
		buffer := small
		if bulk != nil {
			buffer = bulk[:]
		}
		n, readErr := src.Read(buffer)
		if n > 0 {
			if _, err := dst.Write(buffer[:n]); err != nil {
				return moved, err
			}
			moved += int64(n)
		}
		switch {
		case readErr == io.EOF:
			return moved, nil
		case readErr != nil:
			return moved, readErr
		case n == idleBuffer && bulk == nil:
			bulk = bulkBuffers.Get().(*[bulkBuffer]byte)
		case n < idleBuffer && bulk != nil:
			bulkBuffers.Put(bulk)
			bulk = nil
		}
	}
}
