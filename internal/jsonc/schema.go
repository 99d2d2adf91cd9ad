package jsonc

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
)

// A Schema is a JSON Schema, as far as the struct tags need one.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Others      *Schema            `json:"additionalProperties,omitempty"`
}

// SchemaOf describes what [Decode] and [Check] take for T. Unknown keys are
// valid, as they are for Decode.
func SchemaOf[T any](title string) *Schema {
	schema := describe(reflect.TypeFor[T](), "")
	schema.Dialect, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	return schema
}

func describe(t reflect.Type, tag reflect.StructTag) *Schema {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		if t.Kind() == reflect.Bool {
			return &Schema{AnyOf: []*Schema{{Type: "boolean"}, {Type: "string"}}}
		}
		return &Schema{AnyOf: []*Schema{{Type: "string"}, {Type: "number", Minimum: "0"}}}
	}
	least, most := json.Number(tag.Get("min")), json.Number(tag.Get("max"))
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem(), tag)
	case reflect.Slice:
		return &Schema{Type: "array", Items: describe(t.Elem(), tag)}
	case reflect.Map:
		return &Schema{Type: "object", Others: describe(t.Elem(), tag)}
	case reflect.Struct:
		return describeStruct(t)
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Float64:
		return &Schema{Type: "number", Minimum: least, Maximum: most}
	case reflect.Uint16:
		return &Schema{Type: "integer", Minimum: least, Maximum: "65535"}
	case reflect.Int:
		return &Schema{Type: "integer", Minimum: least, Maximum: most}
	default:
		return &Schema{Type: "string", Enum: strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' })}
	}
}

func describeStruct(t reflect.Type) *Schema {
	schema := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for i, name := range fieldNames(t) {
		if name == "-" {
			continue
		}
		field := t.Field(i)
		schema.Properties[name] = describe(field.Type, field.Tag)
		schema.Properties[name].Description = field.Tag.Get("doc")
		if field.Tag.Get("required") != "" {
			schema.Required = append(schema.Required, name)
		}
	}
	return schema
}
