package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/relay"
	"github.com/jail-sandbox/jail/netproxy"
	"github.com/jail-sandbox/jail/profiles"
)

const (
	// hopTimeout bounds one request, from its approval to its body's end.
	hopTimeout     = time.Minute
	maxHeaderBytes = 32 << 10
	blockedHeader  = "X-Jail-Blocked"
)

type httpArguments struct {
	URL     string            `json:"url" jsonschema:"An http or https URL."`
	Method  string            `json:"method,omitempty" jsonschema:"GET by default."`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

func describeSecrets(policy *profiles.Policy) (text string) {
	for _, secret := range policy.Settings().Secrets {
		text += fmt.Sprintf(" In a header for %s, ${%s} stands for that secret.", strings.Join(secret.Hosts, " or "), secret.Name)
	}
	return text
}

func (s *server) httpRequest(ctx context.Context, arguments httpArguments) (*sdk.CallToolResult, error) {
	request, err := arguments.request(ctx)
	if err != nil {
		return nil, err
	}
	c := s.newCall()
	response, err := (&http.Client{Transport: c}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return c.finish(ctx, "", failure.Err)
	}
	defer response.Body.Close()
	if response.Request.URL != request.URL {
		c.remark("redirected to " + response.Request.URL.Redacted())
	}
	text := c.render(response)
	if response.Header.Get(blockedHeader) != "" {
		return c.finish(ctx, "", errors.New(text))
	}
	return c.finish(ctx, text, nil)
}

func (a httpArguments) request(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(a.Method), a.URL, strings.NewReader(a.Body))
	switch {
	case err != nil:
		return nil, err
	case request.URL.Scheme != "http" && request.URL.Scheme != "https" || request.URL.Hostname() == "":
		return nil, errors.New("the url must start with http:// or https://, and name a host")
	case request.Method == http.MethodConnect:
		return nil, errors.New("CONNECT opens a tunnel, which this tool cannot carry")
	}
	request.Header.Set("User-Agent", "jail")
	for name, value := range a.Headers {
		if strings.EqualFold(name, "Host") {
			return nil, errors.New("the Host header comes from the url; leave it out")
		}
		request.Header.Set(name, value)
	}
	return request, nil
}

// RoundTrip takes each hop of a redirect through the gate and the proxy anew.
// The body that it returns is in memory, and at most a byte longer than maxText.
func (c *call) RoundTrip(request *http.Request) (*http.Response, error) {
	policy, err := c.admit(request.Context(), gate.Action{Tool: gate.HTTPRequest, URL: request.URL.String(), Method: request.Method})
	if err != nil {
		return nil, err
	}
	proxy := c.server.Link.Proxy(policy)
	defer proxy.Close()
	transport, err := transportThrough(proxy)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(request.Context(), hopTimeout, fmt.Errorf("the request timed out after %v", hopTimeout))
	defer cancel()
	response, err := transport.RoundTrip(withPlaceholders(request.Clone(ctx), proxy.Placeholders()))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var body []byte
	// After a switch of protocols the body is a connection, which no context ends.
	if response.StatusCode != http.StatusSwitchingProtocols {
		if body, err = io.ReadAll(io.LimitReader(response.Body, maxText+1)); err != nil {
			return nil, fmt.Errorf("the response broke off: %w", cmp.Or(context.Cause(ctx), err))
		}
	}
	whole := *response
	whole.Request, whole.Body = request, io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

func withPlaceholders(request *http.Request, placeholders []string) *http.Request {
	for _, entry := range placeholders {
		name, placeholder, _ := strings.Cut(entry, "=")
		for _, values := range request.Header {
			for i, value := range values {
				values[i] = strings.ReplaceAll(value, "${"+name+"}", placeholder)
			}
		}
	}
	return request
}

// transportThrough has no way out but the proxy, which it reaches in memory.
func transportThrough(proxy *netproxy.Server) (*http.Transport, error) {
	authorities, err := proxy.Authorities()
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, authority := range authorities {
		roots.AddCert(authority)
	}
	return &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.invalid"}),
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			// One pipe holds nothing, and both sides of a TLS handshake write at once.
			ours, left := net.Pipe()
			right, theirs := net.Pipe()
			go relay.Join(left, right)
			go proxy.ServeProxy(theirs)
			return ours, nil
		},
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode == http.StatusOK {
				return nil
			}
			why, _ := io.ReadAll(io.LimitReader(response.Body, maxText)) // The status would do.
			return errors.New(cmp.Or(string(why), response.Status))
		},
		TLSClientConfig:        &tls.Config{RootCAs: roots},
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}, nil
}

func (c *call) render(response *http.Response) string {
	body, _ := io.ReadAll(response.Body) // It is in memory.
	switch {
	case bytes.IndexByte(body, 0) >= 0:
		c.remark("the body is binary data, and is left out; download it with a command")
		body = nil
	case len(body) > maxText:
		c.remark(fmt.Sprintf("the body was cut at %d bytes; download all of it with a command", maxText))
		body = wholeRunes(body[:maxText])
	}
	var head strings.Builder
	_ = response.Header.Write(&head) // A Builder cannot fail.
	return "HTTP " + response.Status + "\n" + strings.ReplaceAll(head.String(), "\r\n", "\n") + "\n" + string(body)
}
