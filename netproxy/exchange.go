package netproxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/elazarl/goproxy"

	"github.com/jail-sandbox/jail/internal/relay"
)

// An exchange is one request and its answer. It is the [http.ResponseWriter]
// that goproxy gets, so that nothing is held back or added on the way out.
type exchange struct {
	http.ResponseWriter
	*visit
	control *http.ResponseController
	// hostHeader is what the client wrote beside a whole URL.
	hostHeader string
	// onSocket is set if the answer goes to the client's socket as it is.
	onSocket bool

	route     *route
	forwarder *forwarder
	upload    *upload
	// cutShort is set if the answer's body did not arrive whole.
	cutShort bool
	hijacked bool
}

type exchangeKey struct{}

func exchangeOf(ctx *goproxy.ProxyCtx) *exchange {
	return ctx.Req.Context().Value(exchangeKey{}).(*exchange)
}

func serveExchange(proxy http.Handler, w http.ResponseWriter, request *http.Request) {
	v := request.Context().Value(visitKey{}).(*visit)
	x := &exchange{ResponseWriter: w, visit: v, control: http.NewResponseController(w), onSocket: request.ProtoMajor == 1 && v.scheme != "https"}
	if v.scheme != "https" {
		x.hostHeader = v.client.heads.pause(request.RequestURI)
	}
	_ = x.control.EnableFullDuplex()
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil

	request = request.WithContext(context.WithValue(request.Context(), exchangeKey{}, x))
	if v.tunnel != nil {
		request.URL.Scheme, request.URL.Host = v.scheme, v.tunnel.String()
		// Once the client has stopped sending, all that is left is to wait.
		stop := context.AfterFunc(request.Context(), func() { time.AfterFunc(lastWords, v.client.doneSending) })
		defer stop()
	}
	if request.ContentLength == 0 {
		request.Body = http.NoBody
	} else {
		x.upload = &upload{body: request.Body, done: make(chan struct{})}
		request.Body = x.upload
	}
	proxy.ServeHTTP(x, request)
	switch {
	case x.hijacked:
		return
	case x.cutShort:
		// An orderly end would pass half an answer off as whole.
		panic(http.ErrAbortHandler)
	case request.ProtoMajor == 1:
		x.endUpload()
	}
	if x.onSocket {
		v.client.heads.resume()
	}
}

func (x *exchange) Write(p []byte) (int, error) {
	n, err := x.ResponseWriter.Write(p)
	if err == nil {
		err = x.control.Flush()
	}
	return n, err
}

func (x *exchange) Flush() { _ = x.control.Flush() }

func (x *exchange) ReadFrom(source io.Reader) (int64, error) {
	if direct, ok := x.ResponseWriter.(io.ReaderFrom); ok && x.onSocket {
		if _, fromSocket := source.(*io.LimitedReader); fromSocket {
			return direct.ReadFrom(source)
		}
	}
	return relay.Buffered(x, source)
}

// Hijack keeps the bytes that came with a CONNECT, which goproxy would drop.
func (x *exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := x.control.Hijack()
	if x.hijacked = err == nil; x.hijacked && x.onSocket {
		early, _ := buffers.Peek(buffers.Reader.Buffered())
		x.client.unread(early)
		_, _ = buffers.Discard(len(early))
		x.client.heads = nil
	}
	return conn, buffers, err
}

// endUpload deals with a body that is still coming when the answer is complete.
// The client gets a moment to finish, so that it can read that answer.
func (x *exchange) endUpload() {
	if x.upload == nil {
		return
	}
	select {
	case <-x.upload.done:
		return
	default:
	}
	x.Flush()
	giveUp := time.AfterFunc(time.Second, x.client.stopReading)
	_, _ = io.Copy(io.Discard, x.upload)
	giveUp.Stop()
}

// An upload is a request's body. Closing it is left to net/http, which would
// otherwise wait for the rest of it.
type upload struct {
	body io.Reader
	done chan struct{}

	mu  sync.Mutex
	err error
}

func (u *upload) Read(p []byte) (n int, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.err != nil {
		return 0, u.err
	}
	if n, u.err = u.body.Read(p); u.err != nil {
		close(u.done)
	}
	return n, u.err
}

func (u *upload) Close() error { return nil }

// A download is an answer's body, watched for a premature end.
type download struct {
	io.Reader
	io.Closer
	exchange *exchange
	// expected is false if the answer ends with its head, which HTTP/2 must
	// then say in the same frame.
	expected bool
}

func (d *download) WriteTo(w io.Writer) (n int64, err error) {
	if direct, ok := d.Reader.(io.WriterTo); ok {
		n, err = direct.WriteTo(w)
	} else {
		if d.expected {
			// The body may be long in coming.
			d.exchange.Flush()
		}
		n, err = relay.Buffered(w, d.Reader)
	}
	d.exchange.cutShort = err != nil && !errors.Is(err, http.ErrBodyNotAllowed)
	return n, err
}
