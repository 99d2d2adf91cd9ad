//go:build unix

package running

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// An mcpClient speaks the wire format itself, so that it can speak it badly.
type mcpClient struct {
	*harness.Cmd
	t        *testing.T
	requests *os.File
	replies  *os.File
	lines    *bufio.Reader
	lastID   int
}

type mcpReply struct {
	ID    *int
	Error *struct {
		Code    int
		Message string
	}
	Result toolResult
}

type toolResult struct {
	IsError bool
	Content []struct{ Text string }
}

type arguments map[string]any

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
	`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

func startMCP(t *testing.T, f *harness.Fixture, flags ...string) *mcpClient {
	t.Helper()
	pipe := func() (*os.File, *os.File) {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
		return reader, writer
	}
	stdin, requests := pipe()
	replies, stdout := pipe()
	cmd := f.Jail(append(append([]string{"mcp"}, f.Tier.Flags...), flags...)...)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	c := &mcpClient{Cmd: cmd.Start(), t: t, requests: requests, replies: replies, lines: bufio.NewReader(replies)}
	_, _ = stdin.Close(), stdout.Close()
	c.send(initialize)
	c.receive()
	c.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *mcpClient) send(line string) {
	c.t.Helper()
	if _, err := c.requests.WriteString(line + "\n"); err != nil {
		c.t.Fatalf("%v: %v", err, c.Wait())
	}
}

func (c *mcpClient) receive() mcpReply {
	c.t.Helper()
	_ = c.replies.SetReadDeadline(time.Now().Add(2 * time.Minute))
	line, err := c.lines.ReadString('\n')
	if err != nil {
		_ = c.Process.Kill()
		c.t.Fatalf("%v: %v", err, c.Wait())
	}
	return decode[mcpReply](c.t, line)
}

func (c *mcpClient) begin(tool string, args arguments) (id int) {
	c.t.Helper()
	encoded, err := json.Marshal(args)
	if err != nil {
		c.t.Fatal(err)
	}
	c.lastID++
	c.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.lastID, tool, encoded))
	return c.lastID
}

// call passes over replies to earlier calls.
func (c *mcpClient) call(tool string, args arguments, wantError bool, texts ...string) string {
	c.t.Helper()
	id, reply := c.begin(tool, args), c.receive()
	for reply.ID == nil || *reply.ID != id {
		reply = c.receive()
	}
	text := reply.Result.text()
	if reply.Error != nil || reply.Result.IsError != wantError || strings.Contains(text, harness.Secret) {
		c.t.Fatalf("%s %.200v: want failure %v and no secret, got %+v %.2000q", tool, args, wantError, reply.Error, text)
	}
	for _, want := range texts {
		if !strings.Contains(text, want) {
			c.t.Fatalf("%s %.200v: want %q in %.2000q", tool, args, want, text)
		}
	}
	return text
}

func (c *mcpClient) succeeds(tool string, args arguments, texts ...string) string {
	c.t.Helper()
	return c.call(tool, args, false, texts...)
}

func (c *mcpClient) fails(tool string, args arguments, texts ...string) {
	c.t.Helper()
	c.call(tool, args, true, texts...)
}

func (r toolResult) text() string {
	var blocks []string
	for _, block := range r.Content {
		blocks = append(blocks, block.Text)
	}
	return strings.Join(blocks, "\n")
}
