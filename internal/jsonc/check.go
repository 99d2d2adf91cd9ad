package jsonc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Test checks a string whose field has a check or keys tag of that name.
type Test func(name, value string) error

// Check applies the struct tags to a value, and returns the first key at fault.
func Check[T any](value *T, test Test) (Key, error) {
	key, err := check(reflect.ValueOf(value).Elem(), &demands{}, test)
	slices.Reverse(key)
	return key, err
}

// demands are a field's tags, read once for all the elements of a list.
type demands struct {
	tag        reflect.StructTag
	enum, test string
}

// check builds the key backwards, and only on the way out of a fault.
func check(value reflect.Value, wanted *demands, test Test) (Key, error) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Struct:
		return checkStruct(value, test)
	case reflect.Slice:
		for i := range value.Len() {
			if at, err := check(value.Index(i), wanted, test); err != nil {
				return append(at, indexStep(i)), err
			}
		}
	case reflect.Map:
		for _, name := range sortedKeys(value) {
			if err := test(wanted.tag.Get("keys"), name.String()); err != nil {
				return Key{name.String()}, err
			}
			if at, err := check(value.MapIndex(name), wanted, test); err != nil {
				return append(at, name.String()), err
			}
		}
	case reflect.String:
		if wanted.enum != "" {
			return nil, Choose(value.String(), strings.Split(wanted.enum, ","))
		}
		return nil, test(wanted.test, value.String())
	case reflect.Int, reflect.Uint16, reflect.Float64:
		return nil, checkRange(value.Convert(reflect.TypeFor[float64]()).Float(), wanted.tag)
	}
	return nil, nil
}

func checkStruct(value reflect.Value, test Test) (Key, error) {
	for i := range value.NumField() {
		field := value.Type().Field(i)
		if value.Field(i).IsZero() {
			if field.Tag.Get("required") != "" {
				return Key{fieldName(field)}, errors.New("it is missing or empty, and required")
			}
		} else if at, err := check(value.Field(i), &demands{field.Tag, field.Tag.Get("enum"), field.Tag.Get("check")}, test); err != nil {
			return append(at, fieldName(field)), err
		}
	}
	return nil, nil
}

func checkRange(number float64, tag reflect.StructTag) error {
	if least, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil && (number < least || number != number) {
		return fmt.Errorf("%v is too small; the least is %v", number, least)
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && number > most {
		return fmt.Errorf("%v is too large; the most is %v", number, most)
	}
	return nil
}

func sortedKeys(value reflect.Value) []reflect.Value {
	keys := value.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

// Choose returns an error that lists the choices, unless value is one.
func Choose(value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%.64q is not one of %s", value, strings.Join(choices, ", "))
}

// Nearest returns the choice that takes the fewest edits to reach from word,
// letter case aside, and their number.
func Nearest(word string, choices []string) (nearest string, edits int) {
	const longest = 64
	word = strings.ToLower(word[:min(len(word), longest)])
	for _, choice := range choices {
		if distance := editDistance(word, strings.ToLower(choice)); choice != "-" && (nearest == "" || distance < edits) {
			nearest, edits = choice, distance
		}
	}
	return nearest, edits
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
