package netproxy

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/elazarl/goproxy"

	"github.com/jail-sandbox/jail/internal/greeting"
)

const (
	httpPort  = 80
	httpsPort = 443
)

func defaultPort(scheme string) uint16 {
	if scheme == "https" {
		return httpsPort
	}
	return httpPort
}

// Stderr belongs to the command, and refusals have their own way out.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

// newProxy sets up goproxy. Requests for the proxy and those found inside a
// tunnel go through the same handlers.
func (s *Server) newProxy() http.Handler {
	proxy := &goproxy.ProxyHttpServer{
		Logger:                 silent(),
		KeepAcceptEncoding:     true,
		KeepDestinationHeaders: true,
		NonproxyHandler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "jail: this is a proxy, and needs a whole URL or CONNECT", http.StatusBadRequest)
		}),
	}
	proxy.OnRequest().HandleConnectFunc(s.onConnect)
	proxy.OnRequest().DoFunc(s.onRequest)
	proxy.OnResponse().DoFunc(s.onResponse)
	return proxy
}

func (s *Server) newHTTPServer() *http.Server {
	proxy := s.proxy()
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler:                      http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { serveExchange(proxy, w, r) }),
		BaseContext:                  func(l net.Listener) context.Context { return l.(*handOver).ctx },
		Protocols:                    &protocols,
		ReadHeaderTimeout:            s.greetingTimeout,
		MaxHeaderBytes:               greeting.MaxSize,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     silent(),
	}
}

// serveHTTP starts serving the requests on a stream.
func (s *Server) serveHTTP(stream net.Conn, v *visit) {
	if v.scheme != "https" {
		v.client.heads = new(headRecorder)
	}
	v.client.own(v.close)
	l := &handOver{ctx: context.WithValue(s.alive, visitKey{}, v), address: stream.LocalAddr()}
	l.conn.Store(&stream)
	_ = s.httpServer().Serve(l)
}

type visitKey struct{}

// handOver is a listener that accepts one given connection.
type handOver struct {
	ctx     context.Context
	address net.Addr
	conn    atomic.Pointer[net.Conn]
}

func (h *handOver) Accept() (net.Conn, error) {
	if conn := h.conn.Swap(nil); conn != nil {
		return *conn, nil
	}
	return nil, net.ErrClosed
}

func (h *handOver) Close() error   { return nil }
func (h *handOver) Addr() net.Addr { return h.address }

func (s *Server) checkToken(request *http.Request) error {
	check := s.tokenCheck()
	if check == nil {
		return nil
	}
	credentials := http.Request{Header: http.Header{"Authorization": request.Header["Proxy-Authorization"]}}
	if _, password, _ := credentials.BasicAuth(); !check(password) {
		return errNoToken
	}
	return nil
}

func (s *Server) onRequest(request *http.Request, ctx *goproxy.ProxyCtx) (*http.Request, *http.Response) {
	x := exchangeOf(ctx)
	if err := s.judgeExchange(x, request); err != nil {
		return request, errorResponse(request, err)
	}
	ctx.RoundTripper = goproxy.RoundTripperFunc(func(request *http.Request, _ *goproxy.ProxyCtx) (*http.Response, error) {
		return s.forward(x, request)
	})
	return request, nil
}

func (s *Server) onResponse(response *http.Response, ctx *goproxy.ProxyCtx) *http.Response {
	if response == nil {
		return errorResponse(ctx.Req, ctx.Error)
	}
	if x := exchangeOf(ctx); ctx.RoundTripper != nil {
		if refused := s.judgeRedirect(x.route, response); refused != nil {
			return errorResponse(ctx.Req, s.report(refused))
		}
	}
	return response
}
