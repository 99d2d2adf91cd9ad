package netproxy

import (
	"bytes"
	"errors"
	"os"
	"sync"

	"github.com/jail-sandbox/jail/internal/greeting"
)

const slowHeadResponse = "HTTP/1.1 408 Request Timeout\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n" +
	"jail: the request's headers did not arrive in time\n"

// A headRecorder keeps what is read between requests, for two things that
// net/http does in silence: it drops the Host header of a request with a whole
// URL, and it hangs up on slow headers.
type headRecorder struct {
	mu     sync.Mutex
	paused bool
	head   []byte
}

// record notes the outcome of a read, and reports whether a head timed out.
func (h *headRecorder) record(data []byte, err error) (timedOut bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.paused {
		return false
	}
	if len(h.head) < greeting.MaxSize {
		h.head = append(h.head, data...)
	}
	// One byte is net/http's look ahead, which it ends with a timeout.
	return len(h.head) > 1 && errors.Is(err, os.ErrDeadlineExceeded)
}

// pause stops recording, and returns the Host header of the request that was
// read. It finds none for a pipelined request, which then goes out with its
// URL's host.
func (h *headRecorder) pause(requestURI string) (host string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	first, fields, _ := bytes.Cut(h.head, []byte("\n"))
	h.paused, h.head = true, nil
	if !bytes.Contains(first, []byte(" "+requestURI+" HTTP/")) {
		return ""
	}
	for line := range bytes.Lines(fields) {
		name, value, ok := bytes.Cut(line, []byte(":"))
		if !ok {
			break
		}
		if bytes.EqualFold(name, []byte("Host")) {
			return string(bytes.TrimSpace(value))
		}
	}
	return ""
}

func (h *headRecorder) resume() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.paused = false
}
