package greeting

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	initialHeaderTable = 4096
	maxHeaderTable     = 1 << 20
	maxHeaderList      = 1 << 20
)

// CopyHTTP2 copies a client's HTTP/2 stream unchanged, frame by frame. It stops
// short of the first request that names a host which check refuses.
func CopyHTTP2(dst io.Writer, src io.Reader, check func(host string) error) error {
	var held heldFrames
	src = io.TeeReader(src, &held)
	preface := make([]byte, len(http2.ClientPreface))
	if _, err := io.ReadFull(src, preface); err != nil || string(preface) != http2.ClientPreface {
		return errors.Join(errors.New("malformed HTTP/2 greeting"), err)
	}
	frames := http2.NewFramer(io.Discard, src)
	frames.SetReuseFrames()
	frames.MaxHeaderListSize = maxHeaderList
	frames.ReadMetaHeaders = hpack.NewDecoder(initialHeaderTable, nil)
	frames.ReadMetaHeaders.SetAllowedMaxDynamicTableSize(maxHeaderTable)
	for {
		if _, err := held.buffer.WriteTo(dst); err != nil {
			return err
		}
		frame, err := frames.ReadFrame()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if headers, ok := frame.(*http2.MetaHeadersFrame); ok {
			if err := checkHosts(headers, check); err != nil {
				return err
			}
		}
	}
}

func checkHosts(headers *http2.MetaHeadersFrame, check func(string) error) error {
	if headers.Truncated {
		return errFramesTooLarge
	}
	for _, field := range headers.Fields {
		if field.Name == ":authority" || field.Name == "host" {
			if err := check(field.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

var errFramesTooLarge = errors.New("oversized HTTP/2 headers")

// heldFrames bounds a header block that is continued without end.
type heldFrames struct{ buffer bytes.Buffer }

func (h *heldFrames) Write(data []byte) (int, error) {
	const largestFrame = 1<<24 + 8
	if h.buffer.Len()+len(data) > largestFrame {
		return 0, errFramesTooLarge
	}
	return h.buffer.Write(data)
}
