package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"net"
	"strconv"

	"github.com/jail-sandbox/jail/internal/audit"
	"github.com/jail-sandbox/jail/internal/display"
)

// A Tool is a kind of action.
type Tool string

// The tools.
const (
	ShellRun    Tool = "shell_run"
	ReadFile    Tool = "read_file"
	WriteFile   Tool = "write_file"
	DeleteFile  Tool = "delete_file"
	ListFiles   Tool = "list_files"
	HTTPRequest Tool = "http_request"
	// Connect is a running command's connection.
	Connect Tool = "connect"
	// Unsandboxed is a command that would run with no sandbox.
	Unsandboxed Tool = "unsandboxed"
	// SendMessage is an agent's message to a session.
	SendMessage Tool = "send_message"
)

// An Action is one side effect that an agent wants.
type Action struct {
	Tool Tool

	// A command is Argv or, if that is empty, Script with Args as $0, $1 and so on.
	Argv   []string
	Script string
	Args   []string
	// Dir is where a command starts. It is the workspace if empty.
	Dir string
	// Why says why an [Unsandboxed] command can have no sandbox.
	Why string

	Path string
	// Content is what [WriteFile] would write, or [SendMessage] send. Only hooks see it.
	Content string

	URL, Method string

	Host string
	Port uint16

	// To is the session that a message is for.
	To string

	// Relayed says that the caller puts an ask that is left open to a person
	// itself. It is then logged as a question, and is no bad turn.
	Relayed bool
}

func (a Action) isCommand() bool { return a.Tool == ShellRun || a.Tool == Unsandboxed }

// subject is the command, path, URL or host, as one string.
func (a Action) subject() string {
	switch {
	case a.isCommand() && len(a.Argv) > 0:
		return display.ShellQuote(a.Argv...)
	case a.isCommand() && len(a.Args) > 1:
		return "set -- " + display.ShellQuote(a.Args[1:]...) + "; " + a.Script
	case a.isCommand():
		return a.Script
	case a.Tool == HTTPRequest:
		return a.URL
	case a.Tool == Connect:
		return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port)))
	case a.Tool == SendMessage:
		return a.To
	}
	return a.Path
}

// digest is equal for the same action, and keeps secrets out of the state file.
func (a Action) digest() string {
	return digestOf(append([]string{string(a.Tool), a.subject(), a.Dir, a.Method}, a.Args...)...)
}

func digestOf(parts ...string) string {
	var framed []byte
	for _, part := range parts {
		framed = append(append(strconv.AppendInt(framed, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(framed)
	return hex.EncodeToString(sum[:16])
}

func (a Action) detail() audit.Detail {
	detail := append(make(audit.Detail, 0, 8), audit.String("tool", string(a.Tool)))
	switch {
	case a.isCommand() && len(a.Argv) > 0:
		return append(detail, audit.Strings("argv", a.Argv), audit.String("dir", a.Dir))
	case a.isCommand() && len(a.Args) > 0:
		return append(detail, audit.String("command", a.Script), audit.Strings("args", a.Args), audit.String("dir", a.Dir))
	case a.isCommand():
		return append(detail, audit.String("command", a.Script), audit.String("dir", a.Dir))
	case a.Tool == HTTPRequest:
		return append(detail, audit.String("url", a.URL), audit.String("method", a.Method))
	case a.Tool == Connect:
		return append(detail, audit.String("host", a.Host), audit.Int("port", a.Port))
	case a.Tool == SendMessage:
		return append(detail, audit.String("to", a.To))
	}
	return append(detail, audit.String("path", a.Path))
}
