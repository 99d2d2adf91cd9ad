package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxMessage = 16 << 20
	// lastCalls is how long calls may go on after the client's last message, so
	// that requests can be piped in. Then the client counts as gone.
	lastCalls = time.Second
)

// A connection carries one JSON-RPC message a line. The SDK's own ends the
// session at the first bad line; this one answers it and goes on.
type connection struct {
	alive    context.Context
	end      context.CancelFunc
	messages chan jsonrpc.Message

	mu  sync.Mutex
	out io.Writer
	// unanswered holds the calls in progress, and answered tells of each one less.
	unanswered map[jsonrpc.ID]bool
	answered   chan struct{}
}

func newConnection(ctx context.Context, in io.Reader, out io.Writer) *connection {
	c := &connection{messages: make(chan jsonrpc.Message), out: out, unanswered: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1)}
	c.alive, c.end = context.WithCancel(ctx)
	go func() {
		defer c.end()
		c.receive(bufio.NewReader(in))
		c.awaitAnswers()
	}()
	return c
}

// Connect implements [sdk.Transport].
func (c *connection) Connect(context.Context) (sdk.Connection, error) { return c, nil }

// SessionID implements [sdk.Connection].
func (*connection) SessionID() string { return "" }

// Close implements [sdk.Connection].
func (c *connection) Close() error {
	c.end()
	return nil
}

// Read implements [sdk.Connection]. At its error, the SDK cancels every call.
func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.alive.Done():
		return nil, io.EOF
	}
}

// Write implements [sdk.Connection].
func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(c.unanswered, response.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	c.sendLocked(line)
	return nil
}

// sendLocked takes a failure to mean that the client has gone.
func (c *connection) sendLocked(line []byte) {
	if _, err := c.out.Write(append(line, '\n')); err != nil {
		c.end()
	}
}

func (c *connection) receive(in *bufio.Reader) {
	for {
		line, err := readLine(in)
		if message := c.decode(line); message != nil {
			select {
			case c.messages <- message:
			case <-c.alive.Done():
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine keeps little more than maxMessage bytes of a longer line.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// decode returns nil for a line that is blank, or that it has refused.
func (c *connection) decode(line []byte) jsonrpc.Message {
	if len(line) > maxMessage {
		return c.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a message may have %d MiB at most", maxMessage>>20))
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 {
		return nil
	}
	var envelope struct{ ID json.RawMessage }
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(line, &envelope)); bad {
		return c.refuse(nil, jsonrpc.CodeParseError, fmt.Sprintf("not JSON, at byte %d: %v; send one whole message on each line", syntax.Offset, syntax))
	}
	if line[0] != '{' {
		return c.refuse(nil, jsonrpc.CodeInvalidRequest, "a message is one JSON object; batches are not supported")
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return c.refuse(envelope.ID, jsonrpc.CodeInvalidRequest, "not a JSON-RPC 2.0 message: "+err.Error())
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && !c.begin(request.ID) {
		return c.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the id %s belongs to a call in progress", envelope.ID))
	}
	return message
}

func (c *connection) begin(id jsonrpc.ID) (fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh = !c.unanswered[id]
	c.unanswered[id] = true
	return fresh
}

// refuse writes the response itself, since the SDK leaves out a null id.
func (c *connection) refuse(id json.RawMessage, code int64, why string) jsonrpc.Message {
	line, _ := json.Marshal(struct { // The id is valid JSON or nil.
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: why}})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendLocked(line)
	return nil
}

func (c *connection) awaitAnswers() {
	for deadline := time.After(lastCalls); !c.isIdle(); {
		select {
		case <-c.answered:
		case <-deadline:
			return
		}
	}
}

func (c *connection) isIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.unanswered) == 0
}
