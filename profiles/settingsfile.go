package profiles

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/jail-sandbox/jail/internal/allowlist"
	"github.com/jail-sandbox/jail/internal/builtin"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/hostname"
	"github.com/jail-sandbox/jail/internal/jsonc"
)

// maxUnknownKeys bounds the warnings that one file can cause.
const maxUnknownKeys = 20

// ReadSettings reads and checks a settings file. The warnings name the keys
// that it passed over. An error names the file, line and key.
func ReadSettings(file string) (settings Settings, warnings []string, err error) {
	data, err := readNamedFile(file)
	if err != nil {
		return Settings{}, nil, err
	}
	return ParseSettings(file, data)
}

// ParseSettings is [ReadSettings] for a file's content.
func ParseSettings(name string, data []byte) (settings Settings, warnings []string, err error) {
	parsed, err := parseSettings(name, data)
	return parsed.settings, parsed.warnings, err
}

type settingsFile struct {
	settings Settings
	warnings []string
	document *jsonc.Document
}

func parseSettings(name string, data []byte) (settingsFile, error) {
	document, err := jsonc.Parse(display.Escape(name), data)
	if err != nil {
		return settingsFile{}, err
	}
	file := settingsFile{document: document}
	unknown, err := jsonc.Decode(document, &file.settings)
	if err != nil {
		return settingsFile{}, escapedError{err}
	}
	if key, err := jsonc.Check(&file.settings, checkValue); err != nil {
		return settingsFile{}, escapedError{fmt.Errorf("%s: %w", document.At(key), err)}
	}
	for _, key := range unknown {
		advice := adviseOn(key)
		if advice == "" {
			continue
		}
		if len(file.warnings) == maxUnknownKeys {
			file.warnings = append(file.warnings, document.Name+": more unknown keys follow")
			break
		}
		file.warnings = append(file.warnings, display.Escape(document.At(key.Key))+": unknown key, ignored; "+advice)
	}
	for _, event := range slices.Sorted(maps.Keys(file.settings.Hooks)) {
		// Other events are Claude Code's, but a near miss is a hook that never runs.
		if nearest, edits := jsonc.Nearest(event, hookEvents[:]); event != nearest && edits <= 2 && len(file.warnings) < maxUnknownKeys {
			file.warnings = append(file.warnings, display.Escape(document.At(jsonc.Key{"hooks", event}))+": unknown event, ignored; the nearest is "+nearest)
		}
	}
	return file, nil
}

var hookEvents = [...]string{"PreToolUse", "PostToolUse", "PostToolUseFailure"}

// escapedError keeps a key that holds a line break from forging a message.
type escapedError struct{ error }

func (e escapedError) Error() string { return display.Escape(e.error.Error()) }

func (e escapedError) Unwrap() error { return e.error }

// adviseOn says what to do about an unknown key, or "" for another tool's.
func adviseOn(unknown jsonc.Unknown) string {
	name := unknown.Key[len(unknown.Key)-1]
	nearest, edits := jsonc.Nearest(name, unknown.Known)
	switch {
	case unknown.Key[0] == "hooks" || strings.HasPrefix(name, "$") || strings.HasPrefix(name, "//"):
		return ""
	case unknown.Key.String() == "sandbox.credentials":
		return "the nearest known keys are env.remove and filesystem.denyRead, and 'jail config import' converts it"
	case len(unknown.Key) > 1 || edits <= len(nearest)/5:
		return "the nearest known key is " + nearest
	case name == "network" || name == "filesystem":
		return "it belongs inside sandbox, and 'jail config import' converts other sandboxes' files"
	}
	return ""
}

// checkValue runs the test that a field's check or keys tag names.
func checkValue(test, value string) (err error) {
	switch test {
	case "text":
		if strings.TrimSpace(value) == "" {
			return errors.New("it is empty")
		}
	case "path":
		return checkPath(value)
	case "profile":
		return jsonc.Choose(value, builtin.Names())
	case "rule":
		_, err = parseRule(value)
	case "hostPattern":
		_, err = allowlist.Parse(value)
	case "host":
		_, err = hostname.Normalize(value)
	case "address":
		normal, _ := hostname.Normalize(value)
		if _, ok := hostname.Address(normal); !ok {
			return fmt.Errorf("%q is not an IP address", value)
		}
	case "urlPath":
		if !strings.HasPrefix(value, "/") && !strings.HasPrefix(value, "*") {
			return fmt.Errorf("%q must start with /", value)
		}
	case "url", "proxy":
		return checkURL(value, test == "proxy")
	case "variable", "variablePattern":
		return checkVariable(value, test == "variablePattern")
	case "value":
		if strings.ContainsRune(value, 0) {
			return errors.New("a variable can't hold a NUL byte")
		}
	case "reference":
		// The value is left out of the error: it may be the secret itself.
		if kind, name, _ := strings.Cut(value, ":"); name == "" || kind != "env" && kind != "file" && kind != "keychain" {
			return errors.New("want env:NAME, file:PATH or keychain:NAME, not the secret itself")
		}
	}
	return err
}

func checkVariable(text string, isPattern bool) error {
	if text == "" || strings.ContainsAny(text, "= \t\r\n\x00") || !isPattern && strings.Contains(text, "*") {
		name, _, _ := strings.Cut(text, "=")
		return fmt.Errorf("%q: want a variable's name alone, such as NODE_ENV", name)
	}
	return nil
}

func checkURL(text string, isProxy bool) error {
	if isProxy && !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	if err == nil && parsed.Hostname() != "" {
		switch parsed.Scheme {
		case "http", "https":
			return nil
		case "socks5", "socks5h":
			if isProxy {
				return nil
			}
		}
	}
	// The URL is left out of the error: it may hold a password.
	return errors.New("want a URL such as http://host:port, with special characters in a password percent-encoded")
}

// readNamedFile reads a file that the user named, which may be the pipe of a
// shell's <(...).
func readNamedFile(file string) ([]byte, error) {
	if !isDescriptorPath(file) {
		return readRegularFile(file)
	}
	pipe, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	return io.ReadAll(io.LimitReader(pipe, jsonc.MaxSize+1))
}

func isDescriptorPath(file string) bool {
	return file == "/dev/stdin" || strings.HasPrefix(file, "/dev/fd/") || strings.HasPrefix(file, "/proc/self/fd/")
}

// readRegularFile never waits on a FIFO or opens a device, and stops one byte
// past the size limit.
func readRegularFile(file string) ([]byte, error) {
	info, err := os.Stat(file)
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		return nil, fileError(file, err)
	}
	opened, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fileError(file, err)
	}
	defer opened.Close()
	data := make([]byte, min(info.Size(), jsonc.MaxSize+1))
	n, err := opened.ReadAt(data, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fileError(file, err)
	}
	return data[:n], nil
}

var errNotRegular = errors.New("not a regular file; replace it with one, or remove it")

func fileError(file string, err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return &fs.PathError{Op: "cannot read", Path: display.Escape(file), Err: err}
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
