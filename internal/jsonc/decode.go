package jsonc

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/jail-sandbox/jail/internal/display"
)

// An Unknown is a key that the target has no field for.
type Unknown struct {
	Key Key
	// Known lists the keys that could stand in its place.
	Known []string
}

// Decode fills target from the document. Null counts as absent. A key given
// twice is an error, since dropping either value could drop a deny rule.
func Decode[T any](d *Document, target *T) ([]Unknown, error) {
	dec := decoder{document: d}
	err := dec.decode(&d.Root, reflect.ValueOf(target).Elem(), make(Key, 0, 8))
	return dec.unknown, err
}

type decoder struct {
	document *Document
	unknown  []Unknown
}

func (d *decoder) fail(value *hujson.Value, key Key, err error) error {
	return fmt.Errorf("%s: %w", d.document.position(value.StartOffset, key), err)
}

func (d *decoder) decode(value *hujson.Value, target reflect.Value, key Key) error {
	if value.Value.Kind() == 'n' {
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch content := value.Value.(type) {
	case *hujson.Object:
		if target.Kind() == reflect.Struct || target.Kind() == reflect.Map {
			return d.decodeObject(content, target, key)
		}
	case *hujson.Array:
		if target.Kind() == reflect.Slice {
			return d.decodeArray(content, target, key)
		}
	case hujson.Literal:
		if err := decodeLiteral(content, target); err == nil {
			return nil
		} else if !errors.Is(err, errWrongType) {
			return d.fail(value, key, err)
		}
	}
	return d.fail(value, key, fmt.Errorf("want %s, found %s", wanted(target), found(value.Value.Kind())))
}

func (d *decoder) decodeArray(array *hujson.Array, target reflect.Value, key Key) error {
	if len(array.Elements) == 0 {
		return nil
	}
	target.Set(reflect.MakeSlice(target.Type(), len(array.Elements), len(array.Elements)))
	for i := range array.Elements {
		if err := d.decode(&array.Elements[i], target.Index(i), append(key, indexStep(i))); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeObject(object *hujson.Object, target reflect.Value, key Key) error {
	var names []string
	if target.Kind() == reflect.Struct {
		names = fieldNames(target.Type())
	}
	seen := map[string]bool{}
	for i := range object.Members {
		member := &object.Members[i]
		name := MemberName(*member)
		key := append(key, name)
		field := slices.Index(names, name)
		if target.Kind() == reflect.Struct && (field < 0 || name == "-") {
			d.unknown = append(d.unknown, Unknown{slices.Clone(key), names})
			continue
		}
		if seen[name] {
			return d.fail(&member.Name, key, errTwice)
		}
		seen[name] = true
		var err error
		if field >= 0 {
			err = d.decode(&member.Value, target.Field(field), key)
		} else {
			err = d.decodeEntry(&member.Value, target, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeEntry(value *hujson.Value, target reflect.Value, key Key) error {
	entry := reflect.New(target.Type().Elem()).Elem()
	if err := d.decode(value, entry, key); err != nil || value.Value.Kind() == 'n' {
		return err
	}
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	target.SetMapIndex(reflect.ValueOf(key[len(key)-1]), entry)
	return nil
}

var (
	errWrongType = errors.New("wrong type")
	errTwice     = errors.New("the key is given twice; merge the two")
)

// CheckUnique refuses a key that is given twice, at any depth. Keys that start
// with / or $ are comments by convention, and may repeat.
func (d *Document) CheckUnique() error {
	for value := range d.Root.All() {
		object, ok := value.Value.(*hujson.Object)
		if !ok {
			continue
		}
		seen := map[string]bool{}
		for _, member := range object.Members {
			name := MemberName(member)
			if seen[name] && strings.IndexAny(name, "/$") != 0 {
				return fmt.Errorf("%s: %w", d.position(member.Name.StartOffset, Key{display.Escape(name)}), errTwice)
			}
			seen[name] = true
		}
	}
	return nil
}

func decodeLiteral(literal hujson.Literal, target reflect.Value) error {
	kind := literal.Kind()
	if custom, ok := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr()); ok {
		return custom.UnmarshalText([]byte(unquote(literal)))
	}
	switch {
	case target.Kind() == reflect.String && kind == '"':
		target.SetString(unquote(literal))
	case target.Kind() == reflect.Bool && (kind == 't' || kind == 'f'):
		target.SetBool(kind == 't')
	case kind == '0' && (target.CanFloat() || target.CanInt() || target.CanUint()):
		return decodeNumber(string(literal), target)
	default:
		return errWrongType
	}
	return nil
}

func decodeNumber(text string, target reflect.Value) error {
	const largestExact = 1 << 53
	number, err := strconv.ParseFloat(text, 64)
	whole := int64(number)
	switch {
	case err != nil || number > largestExact:
	case target.CanFloat():
		target.SetFloat(number)
		return nil
	case float64(whole) != number:
	case target.CanInt():
		target.SetInt(whole)
		return nil
	case whole >= 0 && !target.OverflowUint(uint64(whole)):
		target.SetUint(uint64(whole))
		return nil
	}
	return fmt.Errorf("want %s, found %.20s", wanted(target), text)
}

func wanted(target reflect.Value) string {
	if _, ok := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr()); ok {
		return "a single value"
	}
	switch {
	case target.Kind() == reflect.String:
		return "a string"
	case target.Kind() == reflect.Bool:
		return "true or false"
	case target.Kind() == reflect.Slice:
		return "a list, [...]"
	case target.CanFloat():
		return "a number"
	case target.CanInt():
		return "a whole number"
	case target.CanUint():
		return fmt.Sprintf("a whole number up to %d", largest(target.Type()))
	}
	return "an object, {...}"
}

func largest(unsigned reflect.Type) uint64 { return ^uint64(0) >> (64 - unsigned.Bits()) }

func found(kind hujson.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case '0':
		return "a number"
	}
	return "true or false"
}

func fieldName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func fieldNames(structure reflect.Type) []string {
	names := make([]string, structure.NumField())
	for i := range names {
		names[i] = fieldName(structure.Field(i))
	}
	return names
}
