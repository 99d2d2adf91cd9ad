// Package otlp sends audit logs to an OpenTelemetry collector over OTLP/HTTP,
// in the JSON encoding, and reads chain tips back from what a collector kept.
package otlp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/jail-sandbox/jail/internal/audit"
)

const (
	logsPath       = "/v1/logs"
	requestTimeout = 30 * time.Second
	maxReply       = 64 << 10
)

// A Collector is an OTLP/HTTP endpoint for logs.
type Collector struct {
	url    *url.URL
	header http.Header
	client *http.Client
}

// NewCollector takes the endpoint, or else the one in OpenTelemetry's standard
// variables, which also supply the headers.
func NewCollector(endpoint string, getenv func(string) string) (*Collector, error) {
	exact := false
	if endpoint == "" {
		endpoint = getenv("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT")
		if exact = endpoint != ""; !exact {
			endpoint = getenv("OTEL_EXPORTER_OTLP_ENDPOINT")
		}
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("name the collector with --endpoint or OTEL_EXPORTER_OTLP_ENDPOINT, as a URL such as http://localhost:4318")
	}
	if !exact && !strings.HasSuffix(address.Path, logsPath) {
		address.Path = strings.TrimSuffix(address.Path, "/") + logsPath
	}
	header := http.Header{}
	for _, name := range []string{"OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_LOGS_HEADERS"} {
		if !addHeaders(header, getenv(name)) {
			// The value is withheld, since it is usually a token.
			return nil, fmt.Errorf("%s is malformed: write name=value pairs, percent-encoded, with commas between", name)
		}
	}
	header.Set("Content-Type", "application/json")
	return &Collector{address, header, &http.Client{
		Timeout: requestTimeout,
		// A redirect would carry the log, and perhaps a token, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func addHeaders(header http.Header, list string) bool {
	for pair := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, escaped, paired := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		content, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !paired || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(content) {
			return false
		}
		header.Set(name, content)
	}
	return true
}

// String is the address without the parts that may be secret.
func (c *Collector) String() string { return c.url.Scheme + "://" + c.url.Host + c.url.EscapedPath() }

// An outage is a failure that trying again may get past.
type outage struct {
	error
	retryAfter time.Duration
}

var errTooLarge = errors.New("the request is too large")

// send delivers a batch, in halves if the collector wants less at a time.
func (c *Collector) send(ctx context.Context, batch []audit.Entry) error {
	body, err := encodeBatch(batch, time.Now())
	if err != nil {
		return err
	}
	err = c.post(ctx, body)
	if !errors.Is(err, errTooLarge) || len(batch) == 1 {
		return err
	}
	if err := c.send(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return c.send(ctx, batch[len(batch)/2:])
}

func (c *Collector) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return outage{error: failure.Err} // without the URL, whose query may hold a token
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	switch status := response.StatusCode; {
	case err != nil:
		return outage{error: err}
	case status == http.StatusRequestEntityTooLarge:
		return errTooLarge
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return outage{fmt.Errorf("it answered %d %s", status, http.StatusText(status)), time.Duration(seconds) * time.Second}
	case status/100 != 2:
		return fmt.Errorf("it answered %d %s: %.200q", status, http.StatusText(status), reply)
	}
	return checkAcknowledged(response.Header.Get("Content-Type"), reply)
}

// checkAcknowledged keeps a web page's 200, or a partial success, from moving the cursor.
func checkAcknowledged(contentType string, reply []byte) error {
	if len(bytes.TrimSpace(reply)) == 0 {
		return nil
	}
	var answer struct {
		PartialSuccess struct {
			Rejected     json.Number `json:"rejectedLogRecords"`
			ErrorMessage string      `json:"errorMessage"`
		} `json:"partialSuccess"`
	}
	if json.Unmarshal(reply, &answer) != nil {
		return fmt.Errorf("its answer is %.60q and not OTLP's JSON; use the collector's OTLP/HTTP port, usually 4318", contentType)
	}
	if partial := answer.PartialSuccess; partial.Rejected != "" && partial.Rejected != "0" {
		return fmt.Errorf("it rejected %s records: %.200q", partial.Rejected, partial.ErrorMessage)
	}
	return nil
}
