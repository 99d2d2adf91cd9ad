// Package settingsedit changes one value in a settings file. The rest of the file
// stays byte for byte, and a symlink to it stays a symlink.
package settingsedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/jail-sandbox/jail/internal/jsonc"
	"github.com/jail-sandbox/jail/internal/statefile"
	"github.com/jail-sandbox/jail/profiles"
)

// A File is a settings file, which need not exist yet.
type File struct {
	Path string
	// Lock is the file through which processes take turns.
	Lock string
}

// User returns the user's own settings file.
func User(policy *profiles.Policy) File {
	return File{policy.UserSettingsFile(), filepath.Join(policy.DataDir(), "settings.lock")}
}

// Add adds strings to the list at a dotted key.
func (f File) Add(key string, entries []string) error { return f.edit(key, adding(entries)) }

// A listEdit changes a list, and ends new lines as the file does.
type listEdit func(list *hujson.Array, newline string) error

func adding(entries []string) listEdit {
	return func(list *hujson.Array, newline string) error {
		for _, entry := range entries {
			if !slices.ContainsFunc(list.Elements, func(v hujson.Value) bool { return isString(v, entry) }) {
				appendElement(list, literal(entry), newline)
			}
		}
		return nil
	}
}

func (f File) edit(key string, change listEdit) error {
	path, lock := f.Path, f.Lock
	if path == "" {
		return errors.New("there is no home directory to hold settings; set HOME or XDG_CONFIG_HOME")
	}
	if err := statefile.MkdirAll(filepath.Dir(lock)); err != nil {
		return err
	}
	held, err := statefile.Lock(lock)
	if err != nil {
		return err
	}
	defer func() { _ = held.Unlock() }() // The kernel lets go of it when the file closes.

	text, err := Read(path)
	if err != nil {
		return err
	}
	if text, err = edited(text, strings.Split(key, "."), change); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return Write(path, text)
}

func edited(text []byte, key []string, change listEdit) ([]byte, error) {
	return withTree(text, func(root *hujson.Value, newline string) error {
		list, err := listAt(root, key, newline)
		if err != nil {
			return err
		}
		return change(list, newline)
	})
}

func withTree(text []byte, change func(root *hujson.Value, newline string) error) ([]byte, error) {
	// What is edited must be what is read, within the same limits.
	if _, err := jsonc.Parse("the file", text); err != nil {
		return nil, err
	}
	marked := bytes.HasPrefix(text, []byte(jsonc.BOM))
	text = jsonc.Source(text)
	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	root, err := hujson.Parse(slices.Concat(text, []byte("\n"))) // A last comment needs its line ended.
	if err == nil {
		root.AfterExtra = root.AfterExtra[:len(root.AfterExtra)-1]
	} else {
		// A file of nothing but comments is an empty one.
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = append(text, newline...)
		}
		var again error
		if root, again = hujson.Parse(append(text, "{"+newline+"}"+newline...)); again != nil {
			return nil, err
		}
	}
	if err := change(&root, newline); err != nil {
		return nil, err
	}
	if marked {
		return append([]byte(jsonc.BOM), root.Pack()...), nil
	}
	return root.Pack(), nil
}

// listAt finds the list at key, and makes whatever is missing on the way.
func listAt(value *hujson.Value, key []string, newline string) (*hujson.Array, error) {
	for depth, name := range key {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			return nil, fmt.Errorf("what holds %q is not an object", name)
		}
		value = &memberOf(object, name, newline).Value
		if value.Value == nil || value.Value.Kind() == 'n' {
			value.Value = &hujson.Object{}
			if depth == len(key)-1 {
				value.Value = &hujson.Array{}
			}
		}
	}
	list, ok := value.Value.(*hujson.Array)
	if !ok {
		return nil, fmt.Errorf("%s is not a list", strings.Join(key, "."))
	}
	return list, nil
}

func indexOfMember(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return isString(m.Name, name) })
}

// memberOf adds the member, with no value yet, if the object lacks it.
func memberOf(object *hujson.Object, name, newline string) *hujson.ObjectMember {
	i := indexOfMember(object, name)
	if i < 0 {
		i = len(object.Members)
		member := hujson.ObjectMember{Name: hujson.Value{Value: literal(name)}, Value: hujson.Value{BeforeExtra: []byte(" ")}}
		var previous *hujson.Value
		if i > 0 {
			previous = &object.Members[i-1].Name
		}
		member.Name.BeforeExtra = leadIn(previous, &object.AfterExtra, newline)
		object.Members = append(object.Members, member)
	}
	return &object.Members[i]
}

func appendElement(list *hujson.Array, element hujson.ValueTrimmed, newline string) {
	var previous *hujson.Value
	if n := len(list.Elements); n > 0 {
		previous = &list.Elements[n-1]
	}
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: leadIn(previous, &list.AfterExtra, newline), Value: element})
}

// leadIn gives the space to put before a new last item, indented like the one
// before it. Comments that stood before the closing bracket move from closing
// into it, so that they stay beside what they describe.
func leadIn(previous *hujson.Value, closing *hujson.Extra, newline string) hujson.Extra {
	cut := bytes.LastIndexByte(*closing, '\n')
	if cut < 0 || len(bytes.TrimSpace((*closing)[cut:])) > 0 {
		if previous == nil {
			return nil
		}
		return hujson.Extra(" ")
	}
	comments, outer := bytes.TrimSuffix((*closing)[:cut], []byte("\r")), string((*closing)[cut+1:])
	indent := outer + "  "
	if previous != nil {
		if at := bytes.LastIndexByte(previous.BeforeExtra, '\n'); at >= 0 && len(bytes.TrimSpace(previous.BeforeExtra[at:])) == 0 {
			indent = string(previous.BeforeExtra[at+1:])
		}
	}
	*closing = hujson.Extra(newline + outer)
	return slices.Concat(comments, []byte(newline+indent))
}

func isString(value hujson.Value, text string) bool {
	found, ok := value.Value.(hujson.Literal)
	return ok && found.Kind() == '"' && found.String() == text
}

func literal(text string) hujson.Literal {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string encodes.
	return bytes.TrimSpace(encoded.Bytes())
}
