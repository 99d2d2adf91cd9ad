package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/explain"
	"github.com/jail-sandbox/jail/internal/filetool"
	"github.com/jail-sandbox/jail/internal/gate"
	"github.com/jail-sandbox/jail/internal/sandbox"
)

const (
	maxEntries = 2000
	maxPath    = 4096
)

type pathArguments struct {
	Path string `json:"path" jsonschema:"Absolute, or relative to the workspace."`
}

type readArguments struct {
	Path   string `json:"path" jsonschema:"Absolute, or relative to the workspace."`
	Offset int64  `json:"offset,omitempty" jsonschema:"The byte to start at."`
}

type writeArguments struct {
	Path    string `json:"path" jsonschema:"Absolute, or relative to the workspace."`
	Content string `json:"content" jsonschema:"All that the file will hold."`
}

type listArguments struct {
	Path string `json:"path,omitempty" jsonschema:"Absolute, or relative to the workspace, which is the default."`
}

// useFiles takes an action through the gate, and then does it.
func (s *server) useFiles(ctx context.Context, action gate.Action, do func(*call, filetool.Files) (string, error)) (*sdk.CallToolResult, error) {
	if action.Path == "" || len(action.Path) > maxPath || strings.ContainsRune(action.Path, 0) {
		return nil, fmt.Errorf("a path has 1 to %d bytes, none of them NUL", maxPath)
	}
	c := s.newCall()
	policy, err := c.admit(ctx, action)
	if err != nil {
		return nil, err
	}
	content, err := do(c, filetool.Files{Policy: policy, Notice: c.remark})
	if refused, ok := errors.AsType[*filetool.RefusedError](err); ok {
		err = errors.Join(errors.New(explain.Lines([]sandbox.Denial{refused.Denial}, 0)[0]), s.Link.Denied(refused.Denial))
	}
	return c.finish(ctx, content, err)
}

func (s *server) readFile(ctx context.Context, arguments readArguments) (*sdk.CallToolResult, error) {
	if arguments.Offset < 0 {
		return nil, errors.New("the offset counts bytes from 0")
	}
	return s.useFiles(ctx, gate.Action{Tool: gate.ReadFile, Path: arguments.Path}, func(c *call, files filetool.Files) (string, error) {
		content, size, err := files.Read(arguments.Path, arguments.Offset, maxText)
		switch {
		case err != nil:
			return "", err
		case arguments.Offset > size:
			return "", fmt.Errorf("the offset lies past the file's end at %d", size)
		case bytes.IndexByte(content, 0) >= 0:
			return "", fmt.Errorf("the file's %d bytes are binary data or UTF-16; convert it with a command, such as od or iconv", size)
		case arguments.Offset+int64(len(content)) < size && len(content) == maxText:
			content = wholeRunes(content)
			c.remark(fmt.Sprintf("the file has %d bytes; read on with offset %d", size, arguments.Offset+int64(len(content))))
		}
		if !utf8.Valid(content) {
			c.remark("bytes that are not UTF-8 were replaced, so writing this text back would lose them")
		}
		return string(content), nil
	})
}

func (s *server) writeFile(ctx context.Context, arguments writeArguments) (*sdk.CallToolResult, error) {
	action := gate.Action{Tool: gate.WriteFile, Path: arguments.Path, Content: arguments.Content}
	return s.useFiles(ctx, action, func(_ *call, files filetool.Files) (string, error) {
		s.editing.Lock()
		defer s.editing.Unlock()
		if err := files.Write(arguments.Path, []byte(arguments.Content)); err != nil {
			return "", err
		}
		return fmt.Sprintf("wrote %d bytes to %s", len(arguments.Content), display.ShellQuote(arguments.Path)), nil
	})
}

func (s *server) deleteFile(ctx context.Context, arguments pathArguments) (*sdk.CallToolResult, error) {
	return s.useFiles(ctx, gate.Action{Tool: gate.DeleteFile, Path: arguments.Path}, func(_ *call, files filetool.Files) (string, error) {
		s.editing.Lock()
		defer s.editing.Unlock()
		if err := files.Delete(arguments.Path); err != nil {
			return "", err
		}
		return "deleted " + display.ShellQuote(arguments.Path), nil
	})
}

func (s *server) listFiles(ctx context.Context, arguments listArguments) (*sdk.CallToolResult, error) {
	path := cmp.Or(arguments.Path, ".")
	return s.useFiles(ctx, gate.Action{Tool: gate.ListFiles, Path: path}, func(c *call, files filetool.Files) (string, error) {
		entries, more, err := files.List(path, maxEntries)
		var listing strings.Builder
		for _, entry := range entries {
			if listing.Len() > maxText {
				more = true
				break
			}
			listing.WriteString(display.Escape(entry.Name()) + typeMark(entry.Type()) + "\n")
		}
		if more {
			c.remark("the folder holds more than is shown; search it with a command")
		}
		return listing.String(), err
	})
}

func typeMark(mode fs.FileMode) string {
	switch mode {
	case fs.ModeDir:
		return "/"
	case fs.ModeSymlink:
		return "@"
	default:
		return ""
	}
}
