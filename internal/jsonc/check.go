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
	return check(reflect.ValueOf(value).Elem(), "", make(Key, 0, 8), test)
}

func check(value reflect.Value, tag reflect.StructTag, key Key, test Test) (Key, error) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Struct:
		return checkStruct(value, key, test)
	case reflect.Slice:
		for i := range value.Len() {
			if at, err := check(value.Index(i), tag, append(key, indexStep(i)), test); err != nil {
				return at, err
			}
		}
	case reflect.Map:
		for _, name := range sortedKeys(value) {
			key := append(key, name.String())
			if err := test(tag.Get("keys"), name.String()); err != nil {
				return key, err
			}
			if at, err := check(value.MapIndex(name), tag, key, test); err != nil {
				return at, err
			}
		}
	case reflect.String:
		if choices := tag.Get("enum"); choices != "" {
			return key, Choose(value.String(), strings.Split(choices, ","))
		}
		return key, test(tag.Get("check"), value.String())
	case reflect.Int, reflect.Uint16, reflect.Float64:
		return key, checkRange(value.Convert(reflect.TypeFor[float64]()).Float(), tag)
	}
	return nil, nil
}

func checkStruct(value reflect.Value, key Key, test Test) (Key, error) {
	for i := range value.NumField() {
		field := value.Type().Field(i)
		if value.Field(i).IsZero() {
			if field.Tag.Get("required") != "" {
				return append(key, fieldName(field)), errors.New("it is missing or empty, and required")
			}
		} else if at, err := check(value.Field(i), field.Tag, append(key, fieldName(field)), test); err != nil {
			return at, err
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
