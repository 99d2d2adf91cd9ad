package http1

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// canned is a server with one answer.
type canned struct {
	net.Conn
	answer io.Reader
}

func (c canned) Read(p []byte) (int, error) { return c.answer.Read(p) }
func (canned) Write(p []byte) (int, error)  { return len(p), nil }
func (canned) Close() error                 { return nil }

func fetch(answer string, read func(io.Reader) (string, error)) (string, error) {
	client := Client{Dial: func() (net.Conn, error) { return canned{answer: strings.NewReader(answer)}, nil }}
	defer client.Close()
	request, _ := http.NewRequest(http.MethodGet, "http://a.test/", nil)
	response, err := client.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	return read(response.Body)
}

func byRead(body io.Reader) (string, error) {
	all, err := io.ReadAll(body)
	return string(all), err
}

func bySplice(body io.Reader) (string, error) {
	var all bytes.Buffer
	_, err := io.Copy(&all, body)
	return all.String(), err
}

func TestBadAnswers(t *testing.T) {
	for answer, want := range map[string]string{
		"":            "without an answer",
		"SSH-2.0\r\n": "not HTTP",
		"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf":             "unexpected EOF",
		"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 2<<20) + "\n\n": "exceed 1 MiB",
		strings.Repeat("HTTP/1.1 102 Wait\r\n\r\n", 1<<16):             "exceed 1 MiB",
	} {
		if _, err := fetch(answer, bySplice); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", answer, err, want)
		}
	}
}

// A body is the same whether it is read or taken from the socket.
func FuzzAnswer(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\n" + strings.Repeat("x", 6000))
	f.Add("HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, answer string) {
		read, readErr := fetch(answer, byRead)
		spliced, spliceErr := fetch(answer, bySplice)
		if (readErr == nil) != (spliceErr == nil) || readErr == nil && read != spliced {
			t.Errorf("read %q (%v), but spliced %q (%v)", read, readErr, spliced, spliceErr)
		}
	})
}
