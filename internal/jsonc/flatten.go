package jsonc

import (
	"reflect"
	"slices"
)

// A Leaf is a single value, or one element of a list.
type Leaf struct {
	// Key has no index.
	Key   Key
	Value reflect.Value
}

// Flatten lists the values that are set, in the order of the fields.
func Flatten[T any](value *T) []Leaf {
	return flatten(nil, reflect.ValueOf(value).Elem(), nil)
}

func flatten(leaves []Leaf, value reflect.Value, key Key) []Leaf {
	key = slices.Clip(key)
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Struct:
		for i, name := range fieldNames(value.Type()) {
			if !value.Field(i).IsZero() {
				leaves = flatten(leaves, value.Field(i), append(key, name))
			}
		}
	case reflect.Map:
		for _, name := range sortedKeys(value) {
			leaves = flatten(leaves, value.MapIndex(name), append(key, name.String()))
		}
	case reflect.Slice:
		for i := range value.Len() {
			leaves = append(leaves, Leaf{key, value.Index(i)})
		}
	default:
		leaves = append(leaves, Leaf{key, value})
	}
	return leaves
}
