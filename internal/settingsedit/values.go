package settingsedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/jail-sandbox/jail/internal/jsonc"
)

// Get returns the value at a dotted key as plain JSON, or nil.
func Get(text []byte, key string) json.RawMessage {
	document, err := jsonc.Parse("", text)
	if err != nil {
		return nil
	}
	value := &document.Root
	for name := range strings.SplitSeq(key, ".") {
		if value = jsonc.Child(value, name); value == nil {
			return nil
		}
	}
	return plain(*value)
}

// Set gives a dotted key a value. With nil it removes the key, and the objects
// that this leaves empty.
func Set(text []byte, key string, value json.RawMessage) ([]byte, error) {
	if sameJSON(Get(text, key), value) {
		return text, nil
	}
	return withTree(text, func(root *hujson.Value, newline string) error {
		if value == nil {
			removeKey(root, strings.Split(key, "."))
			return nil
		}
		return setKey(root, strings.Split(key, "."), value, newline)
	})
}

// SetElement makes value the only element of a list that isOurs accepts. With
// nil it removes all such elements, and the list if it is then empty.
func SetElement(text []byte, key string, isOurs func(json.RawMessage) bool, value json.RawMessage) ([]byte, error) {
	current := Get(text, key)
	var elements []json.RawMessage
	if current != nil && json.Unmarshal(current, &elements) != nil {
		return nil, fmt.Errorf("%s is not a list", key)
	}
	switch {
	case value == nil && !slices.ContainsFunc(elements, isOurs):
		return text, nil
	case value == nil && !slices.ContainsFunc(elements, func(e json.RawMessage) bool { return !isOurs(e) }):
		return Set(text, key, nil)
	case len(elements) == 0:
		return Set(text, key, slices.Concat([]byte("["), value, []byte("]")))
	}
	return edited(text, strings.Split(key, "."), func(list *hujson.Array, newline string) error {
		first := slices.IndexFunc(elements, isOurs)
		for i, element := range slices.Backward(elements) {
			if isOurs(element) && (i > first || value == nil) {
				removeElement(list, i)
			}
		}
		if value == nil || first >= 0 && sameJSON(elements[first], value) {
			return nil
		}
		if first < 0 {
			first = len(list.Elements)
			appendElement(list, nil, newline)
		}
		return layOut(&list.Elements[first], value, list.Elements[first].BeforeExtra, newline)
	})
}

func setKey(parent *hujson.Value, key []string, value json.RawMessage, newline string) error {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("what holds %q is not an object", key[0])
	}
	member := memberOf(object, key[0], newline)
	if len(key) > 1 && member.Value.Value != nil && member.Value.Value.Kind() != 'n' {
		return setKey(&member.Value, key[1:], value, newline)
	}
	for _, name := range slices.Backward(key[1:]) {
		value = fmt.Appendf(nil, "{%s:%s}", []byte(literal(name)), value)
	}
	return layOut(&member.Value, value, member.Name.BeforeExtra, newline)
}

// layOut spreads a value over lines if its place starts a line.
func layOut(place *hujson.Value, value json.RawMessage, leadIn hujson.Extra, newline string) error {
	if at := bytes.LastIndexByte(leadIn, '\n'); at >= 0 && len(bytes.TrimSpace(leadIn[at:])) == 0 {
		var spread bytes.Buffer
		if err := json.Indent(&spread, value, string(leadIn[at+1:]), "  "); err != nil {
			return err
		}
		value = bytes.ReplaceAll(spread.Bytes(), []byte("\n"), []byte(newline))
	}
	parsed, err := hujson.Parse(value)
	place.Value = parsed.Value
	return err
}

// removeKey reports whether it left parent empty. The key must exist.
func removeKey(parent *hujson.Value, key []string) bool {
	object, _ := parent.Value.(*hujson.Object)
	i := indexOfMember(object, key[0])
	if len(key) > 1 && !removeKey(&object.Members[i].Value, key[1:]) {
		return false
	}
	removed := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	following := &object.AfterExtra
	if i < len(object.Members) {
		following = &object.Members[i].Name.BeforeExtra
	} else if i > 0 {
		dropTrailingComma(&object.Members[i-1].Value, following)
	}
	keepComments(following, removed.Name.BeforeExtra, removed.Value.AfterExtra)
	return len(object.Members) == 0 && len(bytes.TrimSpace(object.AfterExtra)) == 0
}

func keepComments(into *hujson.Extra, before, after hujson.Extra) {
	if comments := slices.Concat(before, after); len(bytes.TrimSpace(comments)) > 0 {
		*into = slices.Concat(comments, *into)
	}
}

// dropTrailingComma keeps strict JSON strict: a last value with space of its own
// after it is written with a comma.
func dropTrailingComma(last *hujson.Value, closing *hujson.Extra) {
	keepComments(closing, last.AfterExtra, nil)
	last.AfterExtra = nil
}

func plain(value hujson.Value) json.RawMessage {
	value = value.Clone()
	value.Minimize()
	return value.Pack()
}

func sameJSON(a, b json.RawMessage) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
