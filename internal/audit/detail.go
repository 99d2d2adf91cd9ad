package audit

import (
	"math"
	"strconv"
)

// Detail is the "detail" object of an entry, in the order it is written.
type Detail []Field

// A Field is one member of a [Detail].
type Field struct {
	key   string
	kind  fieldKind
	text  string
	texts []string
}

type fieldKind uint8

const (
	textField fieldKind = iota
	listField
	literalField // text is a JSON number or boolean
	ownField     // text is a hash or a log's name, which masking must not touch
)

// String is a text field. Secrets in it are masked.
func String(key, value string) Field { return Field{key: key, text: value} }

// Strings is a list of texts, masked as the words of one command line.
func Strings(key string, values []string) Field {
	return Field{key: key, kind: listField, texts: values}
}

// Int is a whole number.
func Int[N ~int | ~int32 | ~int64 | ~uint16 | ~uint32](key string, value N) Field {
	return Field{key: key, kind: literalField, text: strconv.FormatInt(int64(value), 10)}
}

// Float is a number. One that JSON can't hold is written as text.
func Float(key string, value float64) Field {
	text := strconv.FormatFloat(value, 'g', -1, 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return String(key, text)
	}
	return Field{key: key, kind: literalField, text: text}
}

// Bool is true or false.
func Bool(key string, value bool) Field {
	return Field{key: key, kind: literalField, text: strconv.FormatBool(value)}
}

func own(key, value string) Field { return Field{key: key, kind: ownField, text: value} }
