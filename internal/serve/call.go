package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jail-sandbox/jail/internal/daemon"
	"github.com/jail-sandbox/jail/internal/session"
)

// A call is one request and its answer.
type call struct {
	// ctx ends when the client leaves, its token is revoked or the daemon stops.
	ctx     context.Context
	writer  http.ResponseWriter
	request *http.Request
	control *http.ResponseController
	// grant is nil where no token is needed.
	grant *grant
	// begun says that the status has gone out, and an error has no place left.
	begun bool
}

// A statusError is a failure with the status that it is answered with.
type statusError struct {
	status int
	daemon.Failure
}

func fail(status int, code, format string, args ...any) error {
	return &statusError{status, daemon.Failure{Code: code, Message: fmt.Sprintf(format, args...)}}
}

func badRequest(format string, args ...any) error {
	return fail(http.StatusBadRequest, "bad_request", format, args...)
}

func forbidden(format string, args ...any) error {
	return fail(http.StatusForbidden, "forbidden", format, args...)
}

func notFound(format string, args ...any) error {
	return fail(http.StatusNotFound, "not_found", format, args...)
}

func tooMany(format string, args ...any) error {
	return fail(http.StatusTooManyRequests, "too_many", format, args...)
}

func classify(err error) *statusError {
	if failure, ok := errors.AsType[*statusError](err); ok {
		return failure
	}
	if errors.Is(err, session.ErrUnknown) {
		return classify(notFound("%v", err))
	}
	return classify(fail(http.StatusInternalServerError, "internal", "%v", err))
}

func (c *call) replyError(err error) {
	if failure := classify(err); !c.begun {
		// Otherwise the server would wait for a body that nobody has asked for.
		if c.request.ContentLength != 0 {
			c.writer.Header().Set("Connection", "close")
			_ = c.control.SetReadDeadline(time.Now().Add(readPatience))
		}
		_ = reply(c, failure.status, failure.Failure) // The client is gone.
	}
}

func reply[Body any](c *call, status int, body Body) error {
	encoded, err := encodeLine(body)
	if err != nil {
		return err
	}
	return c.send(status, "application/json", encoded)
}

func encodeLine[Body any](body Body) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return line.Bytes(), err
}

func (c *call) send(status int, contentType string, body []byte) error {
	c.writer.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.begin(status, contentType)
	return c.write(body)
}

func (c *call) begin(status int, contentType string) {
	c.begun = true
	c.writer.Header().Set("Content-Type", contentType)
	c.writer.WriteHeader(status)
}

// write sends part of the answer at once, and gives up on a client that does not read.
func (c *call) write(part []byte) error {
	if err := c.control.SetWriteDeadline(time.Now().Add(writePatience)); err != nil {
		return err
	}
	if _, err := c.writer.Write(part); err != nil {
		return err
	}
	return errors.Join(c.control.Flush(), c.control.SetWriteDeadline(time.Time{}))
}

// readBody reads the request's JSON object. An empty body is an empty object.
func readBody[Body any](c *call) (body Body, err error) {
	tooLarge := fail(http.StatusRequestEntityTooLarge, "too_large", "a request can be at most 1 MiB; put large input in a file")
	if c.request.ContentLength > maxBodyBytes {
		return body, tooLarge
	}
	_ = c.control.SetReadDeadline(time.Now().Add(readPatience)) // A closed connection fails the read too.
	content, err := io.ReadAll(io.LimitReader(c.request.Body, maxBodyBytes+1))
	switch {
	case err != nil:
		return body, badRequest("cannot read the request: %v", err)
	case len(content) > maxBodyBytes:
		return body, tooLarge
	}
	_ = c.control.SetReadDeadline(time.Time{})
	return decode[Body](content)
}

func decode[Body any](content []byte) (body Body, err error) {
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF")))
	if len(content) == 0 {
		return body, nil
	}
	// The decoder would replace the bytes, and another command would run.
	if !utf8.Valid(content) {
		return body, badRequest("the request is not UTF-8; send it in that encoding")
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&body); {
	case err != nil:
		return body, badRequest("%.300s", describeJSONError(err))
	case decoder.InputOffset() < int64(len(content)):
		return body, badRequest("the request goes on after byte %d; send one JSON object", decoder.InputOffset())
	}
	return body, nil
}

func describeJSONError(err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("the request is not valid JSON: byte %d: %v", syntax.Offset, syntax)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return "the request is a JSON " + mismatch.Value + "; send an object"
		}
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return fmt.Sprintf("%q cannot be a JSON %s; /v1/openapi.yaml gives its type", field, mismatch.Value)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "the request is not valid JSON: it ends too soon"
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fmt.Sprintf("there is no field %.80s; /v1/openapi.yaml lists them", field)
	}
	return err.Error()
}

// number reads a parameter of the query.
func (c *call) number(name string, fallback, most int) (int, error) {
	text := c.request.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, badRequest("%s=%.40q: give a whole number from 0 to %d", name, text, most)
	}
	return n, nil
}
