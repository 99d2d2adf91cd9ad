package daemon

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

const (
	// greetingPatience bounds the wait for a daemon that is stopped, or is none.
	greetingPatience = 10 * time.Second
	maxReplyBytes    = 1 << 20
)

// ErrNotRunning says that there is no daemon.json, or that it is stale.
var ErrNotRunning = errors.New("no daemon is running")

// Health is the answer to the health check.
type Health struct {
	OK bool `json:"ok"`
	// Proof answers a challenge.
	Proof string `json:"proof,omitempty"`
}

// A Failure is the body of every answer that is an error.
type Failure struct { //nolint:errname // It is named as in openapi.yaml.
	Code    string `json:"code"`
	Message string `json:"error"`
}

func (f *Failure) Error() string { return f.Message }

// A client keeps to the one connection on which the daemon proved itself.
type client struct {
	conn    net.Conn
	replies *bufio.Reader
	url     string
	// token is withheld until then.
	token string
}

func dial(ctx context.Context, dataDir string) (*client, error) {
	record, err := readRecord(dataDir)
	if err != nil {
		return nil, ErrNotRunning
	}
	address, err := netip.ParseAddrPort(strings.TrimPrefix(record.URL, "http://"))
	if err != nil {
		return nil, ErrNotRunning
	}
	ctx, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
	if err != nil {
		return nil, ErrNotRunning
	}
	c := &client{conn: conn, replies: bufio.NewReader(io.LimitReader(conn, 2*maxReplyBytes)), url: record.URL}
	challenge := rand.Text()
	health, err := call[Health](ctx, c, http.MethodGet, "/v1/health?challenge="+challenge, nil)
	if err != nil || !hmac.Equal([]byte(health.Proof), []byte(Proof(record.Token, challenge, conn.RemoteAddr()))) {
		c.close()
		return nil, ErrNotRunning
	}
	c.token = record.Token
	return c, nil
}

func (c *client) close() { _ = c.conn.Close() }

// callOnce makes one request of the data directory's daemon.
func callOnce[Reply any](ctx context.Context, dataDir, method, path string, body []byte) (reply Reply, err error) {
	c, err := dial(ctx, dataDir)
	if err != nil {
		return reply, err
	}
	defer c.close()
	return call[Reply](ctx, c, method, path, body)
}

func call[Reply any](ctx context.Context, c *client, method, path string, body []byte) (reply Reply, err error) {
	defer context.AfterFunc(ctx, c.close)()
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	// A daemon that refuses a body stops reading it, and its answer says why.
	writeErr := request.Write(c.conn)
	response, err := http.ReadResponse(c.replies, request)
	if err != nil {
		return reply, cmp.Or(context.Cause(ctx), fmt.Errorf("the daemon went away: %w", cmp.Or(writeErr, err)))
	}
	defer response.Body.Close()
	content := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		failure := &Failure{Message: "the daemon answered " + response.Status}
		_ = content.Decode(failure) // The status will do.
		return reply, failure
	}
	return reply, content.Decode(&reply)
}

// A Link opens the console, once.
type Link struct {
	URL string `json:"url"`
}

// ConsoleLink asks the running daemon for a new link.
func ConsoleLink(ctx context.Context, dataDir string) (Link, error) {
	return callOnce[Link](ctx, dataDir, http.MethodPost, "/v1/console/links", nil)
}
