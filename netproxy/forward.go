package netproxy

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/jail-sandbox/jail/internal/secrets"
)

// judgeExchange decides whether a request may go out, and along which route.
func (s *Server) judgeExchange(x *exchange, request *http.Request) error {
	to, err := s.requestTarget(x, request)
	if err != nil {
		return err
	}
	if x.forwarder, err = s.forwarderFor(x.visit, to, request); err != nil {
		return err
	}
	if _, err := s.claim(x.forwarder.route, x.hostHeader); err != nil {
		return err
	}
	if x.route, err = s.claim(x.forwarder.route, request.Host); err != nil {
		return err
	}
	// HTTP/2 can carry a Host beside its :authority.
	request.Header.Del("Host")
	request.URL.Host, request.URL.User = strings.TrimSuffix(to.String(), fmt.Sprintf(":%d", defaultPort(request.URL.Scheme))), nil
	if len(x.route.rules) > 0 {
		if refused := judgeRequest(x.route, request); refused != nil {
			return s.report(refused)
		}
	}
	return nil
}

func (s *Server) requestTarget(x *exchange, request *http.Request) (target, error) {
	scheme := request.URL.Scheme
	switch {
	case request.URL.Opaque != "":
		return target{}, badRequestError{errors.New("the request's URL has no path")}
	case x.tunnel != nil:
		return x.tunnel.target, nil
	case request.ProtoMajor != 1 || scheme != "http" && scheme != "https":
		return target{}, badRequestError{errors.New("this proxy takes http and https URLs over HTTP/1; use CONNECT for anything else")}
	}
	if err := s.checkToken(request); err != nil {
		return target{}, err
	}
	return parseTarget(request.URL.Host, defaultPort(scheme))
}

// forward sends a request that has been judged.
func (s *Server) forward(x *exchange, request *http.Request) (*http.Response, error) {
	r := x.route
	prepareHeader(request.Header, r)
	if r.opened() {
		record := r.record()
		record.Method, record.Path = request.Method, request.URL.EscapedPath()
		var err error
		if record.Secrets, err = s.addSecrets(r, request); err != nil {
			return nil, s.failed(record, err)
		}
		s.observe(record)
	}
	if x.forwarder.toProxy {
		r.proxy.Authorize(request.Header)
	}
	response, err := x.forwarder.RoundTrip(request)
	if err != nil {
		return nil, errors.New(r.secrets.MaskText(err.Error()))
	}
	hidden := r.secrets
	if x.forwarder.toProxy && (response.StatusCode >= http.StatusBadRequest || request.Method == http.MethodTrace) {
		// The proxy may have answered for itself, and quote the request.
		hidden = append(slices.Clip(hidden), secrets.Known(r.proxy.Credentials()...)...)
	}
	if err := x.prepareAnswer(response, hidden); err != nil {
		_ = response.Body.Close()
		return nil, s.failed(r.record(), setupError{err})
	}
	return response, nil
}

func prepareHeader(header http.Header, r *route) {
	if _, ok := header["User-Agent"]; !ok {
		// This keeps net/http from adding its own.
		header.Set("User-Agent", "")
	}
	// Requests after this upgrade would go unseen, and a client does fine without it.
	if httpguts.HeaderValuesContainsToken(header["Upgrade"], "h2c") ||
		len(r.rules) > 0 && !strings.EqualFold(strings.Join(header["Upgrade"], ","), "websocket") {
		header.Del("Upgrade")
		header.Del("Connection")
	}
	if len(r.secrets) > 0 {
		// An echo could not be seen in a compressed answer.
		header.Set("Accept-Encoding", "identity")
		header.Del("Sec-Websocket-Extensions")
	}
}

// A switched is the server's side of a connection that has changed protocol.
type switched interface {
	io.ReadWriteCloser
	CloseWrite() error
}

type maskedSwitch struct {
	switched
	masked io.Reader
}

func (m maskedSwitch) Read(p []byte) (int, error) { return m.masked.Read(p) }

func (x *exchange) prepareAnswer(response *http.Response, hidden secrets.Set) error {
	hidden.MaskHeader(response.Header)
	if x.forwarder.toProxy && response.StatusCode == http.StatusProxyAuthRequired {
		return x.route.proxy.Refusal(response.StatusCode)
	}
	if stream, ok := response.Body.(switched); ok && response.StatusCode == http.StatusSwitchingProtocols {
		if response.Request.Header.Get("Upgrade") == "" {
			return errors.New("the server changed protocol unasked")
		}
		x.client.doneSending()
		if len(hidden) > 0 {
			response.Body = &maskedSwitch{stream, hidden.MaskStream(stream)}
		}
		return nil
	}
	removeHopHeaders(response.Header)
	if response.Close && response.Request.ProtoMajor == 1 {
		response.Header.Set("Connection", "close")
	}
	var body io.Reader = response.Body
	if len(hidden) > 0 {
		var err error
		if body, err = maskedBody(response, hidden); err != nil {
			return err
		}
	}
	// goproxy compares bodies, which a struct that holds a slice would not survive.
	response.Body = &download{body, response.Body, x, hasContent(response)}
	return nil
}

func removeHopHeaders(header http.Header) {
	for _, line := range header["Connection"] {
		for name := range strings.SplitSeq(line, ",") {
			header.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate"} {
		delete(header, name)
	}
}

func maskedBody(response *http.Response, hidden secrets.Set) (io.Reader, error) {
	var body io.Reader = response.Body
	switch encoding := strings.ToLower(strings.Join(response.Header["Content-Encoding"], ",")); {
	case encoding == "" || encoding == "identity" || !hasContent(response):
	case encoding == "gzip" || encoding == "x-gzip":
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return nil, errors.New("the answer claims to be gzip, but is not")
		}
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
		response.ContentLength = -1
	default:
		return nil, errors.New("the answer is compressed with something other than gzip, so it cannot be checked for secrets")
	}
	return maskedTrailer{hidden.MaskStream(body), hidden, response}, nil
}

func hasContent(response *http.Response) bool {
	return response.ContentLength != 0 && response.Request.Method != http.MethodHead && response.StatusCode != http.StatusNotModified
}

// maskedTrailer masks the fields that follow a body.
type maskedTrailer struct {
	body     io.Reader
	hidden   secrets.Set
	response *http.Response
}

func (m maskedTrailer) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	if err != nil {
		m.hidden.MaskHeader(m.response.Trailer)
	}
	return n, err
}
