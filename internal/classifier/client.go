package classifier

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const (
	defaultTimeout = 30 * time.Second
	maxReplyBytes  = 1 << 20
)

// Config says where the model is.
type Config struct {
	// API is "openai" or "anthropic".
	API string
	// URL is the endpoint, or a base to which the API's path is added.
	URL   string
	Model string
	// Key, if set, gives the API key. It is called for each request.
	Key func(context.Context) (string, error)
	// Timeout is 30 s if zero.
	Timeout time.Duration
}

// A Client calls one model. It is safe for concurrent use.
type Client struct {
	config   Config
	dialect  dialect
	endpoint string
	http     *http.Client
}

// New checks a configuration.
func New(config Config) (*Client, error) {
	c := &Client{config: config, http: &http.Client{
		Timeout: cmp.Or(config.Timeout, defaultTimeout),
		// A redirect would take the key and the user's messages elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	switch config.API {
	case "openai", "":
		c.dialect = openAI{}
	case "anthropic":
		c.dialect = anthropic{}
	default:
		return nil, fmt.Errorf("autoMode.api is %q; use openai or anthropic", config.API)
	}
	if config.URL == "" || config.Model == "" {
		return nil, errors.New("set autoMode.url and autoMode.model")
	}
	endpoint, err := url.Parse(config.URL)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !isLoopback(endpoint.Hostname())) {
		return nil, errors.New("autoMode.url must start with https://, or with http:// for this machine's loopback")
	}
	endpoint.Path = cmp.Or(strings.TrimRight(endpoint.Path, "/"), "/v1")
	if !strings.HasSuffix(endpoint.Path, c.dialect.path()) {
		endpoint.Path += c.dialect.path()
	}
	c.endpoint = endpoint.String()
	return c, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// complete makes one attempt: a person is a quicker fallback than a retry.
func (c *Client) complete(ctx context.Context, input string) (string, error) {
	body, err := c.dialect.encode(c.config.Model, input)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	var key string
	if c.config.Key != nil {
		if key, err = c.config.Key(ctx); err != nil {
			return "", fmt.Errorf("autoMode.key: %w", err)
		}
	}
	request.Header.Set("Content-Type", "application/json")
	c.dialect.sign(request.Header, key)
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The URL's query may hold a key.
		return "", fmt.Errorf("cannot reach the model: %w", failure.Err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the model's reply: %w", err)
	}
	if len(reply) > maxReplyBytes {
		return "", errors.New("the model's reply is over 1 MiB")
	}
	if err := failureIn(response, reply, key); err != nil {
		return "", err
	}
	return c.dialect.decode(reply)
}

// failureIn reads the error object that both APIs use, and that some gateways
// send with status 200.
func failureIn(response *http.Response, reply []byte, key string) error {
	var body struct {
		Error *struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = json.Unmarshal(reply, &body) // A proxy's error page is not JSON; the status then says it all.
	if response.StatusCode == http.StatusOK && body.Error == nil {
		return nil
	}
	text := fmt.Sprintf("the model's API answered %d", response.StatusCode)
	if body.Error != nil {
		text += fmt.Sprintf(" (%s: %s)", cmp.Or(body.Error.Type, "error"), body.Error.Message)
	}
	if after := response.Header.Get("Retry-After"); after != "" {
		text += ", retry after " + after
	}
	if key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return fmt.Errorf("%.400s", text)
}
