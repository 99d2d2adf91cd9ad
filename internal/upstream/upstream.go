// Package upstream reaches hosts through a company's proxy. No error of this
// package holds the proxy's password.
package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// A Selector says which proxy, if any, serves a host.
type Selector struct {
	forHTTP, forTunnels string
	bypass              func(*url.URL) (*url.URL, error)
}

// NewSelector uses the configured proxy, or else the caller's variables.
// NO_PROXY counts in both cases.
func NewSelector(configured string, environ []string) *Selector {
	variables := map[string]string{}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); strings.HasSuffix(strings.ToLower(name), "_proxy") {
			variables[name] = value
		}
	}
	get := func(name string) string { return cmp.Or(variables[strings.ToUpper(name)], variables[name]) }
	plain, secure, all := get("http_proxy"), get("https_proxy"), get("all_proxy")
	return &Selector{
		forHTTP:    cmp.Or(configured, plain, secure, all),
		forTunnels: cmp.Or(configured, secure, all, plain),
		// Only NO_PROXY is left to httpproxy, which goes direct on a bad URL.
		bypass: (&httpproxy.Config{HTTPProxy: "http://proxy.invalid", NoProxy: get("no_proxy")}).ProxyFunc(),
	}
}

// For returns the proxy for host:port, or nil to go direct.
func (s *Selector) For(target string, plainHTTP bool) (*Proxy, error) {
	address := s.forTunnels
	if plainHTTP {
		address = s.forHTTP
	}
	if address == "" {
		return nil, nil
	}
	if through, err := s.bypass(&url.URL{Scheme: "http", Host: target}); through == nil {
		return nil, err
	}
	return parse(address)
}

// A Proxy is one upstream proxy.
type Proxy struct {
	scheme, host, port string
	user               *url.Userinfo
}

func parse(address string) (*Proxy, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	// An unescaped / ? or # in a password would make a host name of the user's.
	if u, err := url.Parse(address); err == nil && u.Hostname() != "" && (u.User != nil || !strings.Contains(address, "@")) {
		if port := defaultPort(u.Scheme); port != "" {
			return &Proxy{u.Scheme, u.Hostname(), cmp.Or(u.Port(), port), u.User}, nil
		}
	}
	return nil, errors.New("the upstream proxy is not a URL like http://user:password@host:3128 (or https, socks5); " +
		"check upstreamProxy and HTTPS_PROXY, and percent-encode the password")
}

func defaultPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	case "socks5", "socks5h":
		return "1080"
	}
	return ""
}

func (p *Proxy) address() string { return net.JoinHostPort(p.host, p.port) }

// String names the proxy, without its credentials.
func (p *Proxy) String() string { return "upstream proxy " + p.address() }

// SpeaksHTTP reports whether the proxy takes plain requests outside a tunnel.
func (p *Proxy) SpeaksHTTP() bool { return strings.HasPrefix(p.scheme, "http") }

// Authorize adds the proxy's credentials to a request for it.
func (p *Proxy) Authorize(header http.Header) {
	if p.user != nil {
		password, _ := p.user.Password()
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.user.Username()+":"+password)))
	}
}

// Credentials returns the texts that would give the proxy's password away.
func (p *Proxy) Credentials() []string {
	if password, _ := p.user.Password(); password != "" {
		return []string{password, p.user.Username() + ":" + password}
	}
	return nil
}

// Refusal turns the proxy's status into an error. The text of its answer is
// left out, since error pages quote the request's credentials.
func (p *Proxy) Refusal(status int) error {
	if status == http.StatusProxyAuthRequired {
		return fmt.Errorf("%v wants other credentials (407); put user:password@ into its URL", p)
	}
	return fmt.Errorf("%v answered %d %s", p, status, http.StatusText(status))
}

// A Dialer opens the connection to a proxy.
type Dialer struct {
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Secure starts TLS to an https proxy.
	Secure func(ctx context.Context, conn net.Conn, host string) (*tls.Conn, error)
}

// Open connects to the proxy itself.
func (d Dialer) Open(ctx context.Context, p *Proxy) (net.Conn, error) {
	conn, err := d.Dial(ctx, "tcp", p.address())
	if err == nil && p.scheme == "https" {
		conn, err = d.Secure(ctx, conn, p.host)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", p, err)
	}
	return conn, nil
}

// Tunnel connects to host:port through the proxy.
func (d Dialer) Tunnel(ctx context.Context, p *Proxy, target string) (net.Conn, error) {
	conn, err := d.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if p.SpeaksHTTP() {
		err = p.connect(conn, target)
	} else if err = p.socksConnect(conn, target); err != nil {
		err = fmt.Errorf("%v: %w", p, err)
	}
	if !stop() {
		err = fmt.Errorf("%v did not answer: %w", p, ctx.Err())
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *Proxy) connect(conn net.Conn, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{"User-Agent": {"jail"}}}
	p.Authorize(request.Header)
	if err := request.Write(conn); err != nil {
		return fmt.Errorf("%v: %w", p, err)
	}
	head, err := readHead(conn)
	if err != nil {
		return fmt.Errorf("%v gave no answer: %w", p, err)
	}
	answer, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(head)), request)
	if err != nil {
		return fmt.Errorf("%v does not speak HTTP; check the scheme and port of its URL", p)
	}
	_ = answer.Body.Close()
	if answer.StatusCode/100 != 2 {
		return p.Refusal(answer.StatusCode)
	}
	return nil
}

// readHead reads byte by byte, since a server's greeting may follow at once.
func readHead(conn io.Reader) ([]byte, error) {
	const maxHead = 16 << 10
	var head []byte
	for next := []byte{0}; len(head) < maxHead; {
		if _, err := io.ReadFull(conn, next); err != nil {
			return nil, err
		}
		head = append(head, next[0])
		if bytes.HasSuffix(head, []byte("\n\r\n")) || bytes.HasSuffix(head, []byte("\n\n")) {
			return head, nil
		}
	}
	return nil, errors.New("its headers exceed 16 KiB")
}

func (p *Proxy) socksConnect(conn net.Conn, target string) error {
	var auth *proxy.Auth
	if p.user != nil {
		password, _ := p.user.Password()
		auth = &proxy.Auth{User: p.user.Username(), Password: password}
	}
	socks, err := proxy.SOCKS5("tcp", p.address(), auth, opened{conn})
	if err == nil {
		_, err = socks.Dial("tcp", target)
	}
	return err
}

// opened is a dialer for a connection that exists already.
type opened struct{ conn net.Conn }

func (o opened) Dial(_, _ string) (net.Conn, error) { return o.conn, nil }
