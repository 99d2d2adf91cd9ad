package serve

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/http"
	"sync"
	"unicode/utf8"

	"github.com/jail-sandbox/jail/launcher"
)

// maxOutputBytes is how much of each stream /v1/exec keeps.
const maxOutputBytes = 4 << 20

type execRequest struct {
	commandRequest
	Stdin    string   `json:"stdin"`
	Encoding encoding `json:"encoding"`
}

// An encoding says how a command's streams are put into JSON strings.
type encoding string

const (
	asText   encoding = "text"
	asBase64 encoding = "base64"
)

func (e encoding) encode(data []byte) string {
	if e == asBase64 {
		return base64.StdEncoding.EncodeToString(data)
	}
	return string(data)
}

func (s *Server) prepareExec(c *call) (*command, encoding, error) {
	request, err := readBody[execRequest](c)
	if err != nil {
		return nil, "", err
	}
	stdin := []byte(request.Stdin)
	switch request.Encoding {
	case "", asText:
	case asBase64:
		if stdin, err = base64.StdEncoding.DecodeString(request.Stdin); err != nil {
			return nil, "", badRequest("stdin must be in base64 too: %v", err)
		}
	default:
		return nil, "", badRequest("%.40q is no encoding; use text or base64", request.Encoding)
	}
	cmd, err := s.prepare(c.ctx, c.grant, request.commandRequest)
	if err == nil && len(stdin) > 0 {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	return cmd, request.Encoding, err
}

func (s *Server) exec(c *call) error {
	cmd, encoding, err := s.prepareExec(c)
	if err != nil {
		return err
	}
	defer cmd.close()
	var stdout, stderr capture
	report := cmd.run(&stdout, &stderr)
	return reply(c, http.StatusOK, struct {
		*launcher.Report
		Stdout    string `json:"stdout"`
		Stderr    string `json:"stderr"`
		Truncated bool   `json:"truncated"`
	}{report, encoding.encode(stdout.kept), encoding.encode(stderr.kept), stdout.truncated || stderr.truncated})
}

// A capture keeps the start of a stream, and lets the command write the rest.
type capture struct {
	kept      []byte
	truncated bool
}

func (c *capture) Write(p []byte) (int, error) {
	room := maxOutputBytes - len(c.kept)
	c.kept, c.truncated = append(c.kept, p[:min(len(p), room)]...), c.truncated || len(p) > room
	return len(p), nil
}

// A frame is one line of a stream.
type frame struct {
	// Type is "stdout", "stderr" or, last, "exit".
	Type   string           `json:"type"`
	Data   string           `json:"data,omitempty"`
	Report *launcher.Report `json:"report,omitempty"`
}

func (s *Server) execStream(c *call) error {
	cmd, encoding, err := s.prepareExec(c)
	if err != nil {
		return err
	}
	defer cmd.close()
	c.begin(http.StatusOK, "application/x-ndjson")
	if err := c.write(nil); err != nil {
		return err
	}
	var turn sync.Mutex
	send := func(f frame) error {
		line, err := encodeLine(f)
		if err != nil {
			return err
		}
		turn.Lock()
		defer turn.Unlock()
		return c.write(line)
	}
	stdout, stderr := &framer{name: "stdout", encoding: encoding, send: send}, &framer{name: "stderr", encoding: encoding, send: send}
	report := cmd.run(stdout, stderr)
	if err := errors.Join(stdout.flush(len(stdout.pending)), stderr.flush(len(stderr.pending))); err != nil {
		return err
	}
	return send(frame{Type: "exit", Report: report})
}

// A framer turns a stream into frames, and never cuts one within a character.
type framer struct {
	name     string
	encoding encoding
	send     func(frame) error
	pending  []byte
}

func (f *framer) Write(p []byte) (int, error) {
	f.pending = append(f.pending, p...)
	whole := len(f.pending)
	for i := whole - 1; f.encoding != asBase64 && i >= max(0, len(f.pending)-utf8.UTFMax); i-- {
		if utf8.RuneStart(f.pending[i]) {
			if !utf8.FullRune(f.pending[i:]) {
				whole = i
			}
			break
		}
	}
	return len(p), f.flush(whole)
}

func (f *framer) flush(n int) error {
	if n == 0 {
		return nil
	}
	data := f.encoding.encode(f.pending[:n])
	f.pending = append(f.pending[:0], f.pending[n:]...)
	return f.send(frame{Type: f.name, Data: data})
}
