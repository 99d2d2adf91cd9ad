package runtimes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/jail-sandbox/jail/internal/gate"
)

// after screens a result for prompt injection, and runs the user's own hooks.
func (c *call) after(ctx context.Context, out io.Writer) error {
	var r reply
	// A call with bad arguments was refused before it ran.
	actions, _ := c.actions()
	subject := gate.Action{Tool: gate.Tool(c.Tool)}
	if len(actions) > 0 {
		subject = actions[0]
	}
	// The model sees little of a write's result, which echoes its own text.
	if kind := kindOf(c.Tool); kind != kindWrite && kind != kindPatch {
		screened, err := c.screen(c.shownResult(), subject)
		if err != nil {
			return err
		}
		if screened != nil {
			c.replaceResult(&r, screened)
		}
	}
	if len(actions) > 0 && kindOf(c.Tool) != kindShell {
		r.Specific.Context = c.gate.After(ctx, subject, gate.Result{}).Text
	}
	if r.Decision == "" && r.Specific.Output == nil && r.Specific.Context == "" {
		return nil
	}
	return c.send(out, r)
}

// shownResult is the part of a result that goes to the model.
func (c *call) shownResult() json.RawMessage {
	var parts arguments
	if c.runtime == Gemini && json.Unmarshal(c.Response, &parts) == nil && parts["llmContent"] != nil {
		return parts["llmContent"]
	}
	return c.Response
}

// screen screens each string in valid JSON. It returns nil if none changed.
func (c *call) screen(result json.RawMessage, subject gate.Action) (json.RawMessage, error) {
	var screened json.RawMessage
	decoder, copied := json.NewDecoder(bytes.NewReader(result)), 0
	decoder.UseNumber()
	for {
		start := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			break
		}
		text, isText := token.(string)
		if !isText {
			continue
		}
		var passed strings.Builder
		writer := c.gate.Screen(&passed, subject)
		_, err = io.WriteString(writer, text)
		if err = errors.Join(err, writer.Close()); err != nil {
			return nil, err
		}
		if passed.String() != text {
			encoded, _ := json.Marshal(passed.String()) // Any string encodes.
			screened = append(append(screened, result[copied:start+bytes.IndexByte(result[start:], '"')]...), encoded...)
			copied = int(decoder.InputOffset())
		}
	}
	if screened == nil {
		return nil, nil
	}
	return append(screened, result[copied:]...), nil
}
