package schema

import (
	"reflect"
	"slices"
	"strings"
)

// Field is a struct field that has a key.
type Field struct {
	reflect.StructField
	Key string
}

const nameKey = "*"

// Fields lists the keys of a struct type in the order of their declaration.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for field := range t.Fields() {
		key, tagged := field.Tag.Lookup("key")
		if !tagged {
			key, _, _ = strings.Cut(field.Tag.Get("json"), ",")
		}
		switch {
		case key == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for _, inner := range Fields(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields = append(fields, inner)
			}
		case key != "" && key != "-" && key != nameKey:
			fields = append(fields, Field{field, key})
		}
	}
	return fields
}

// Has reports whether the field has the named tag.
func (f Field) Has(tag string) bool {
	_, ok := f.Tag.Lookup(tag)
	return ok
}

// IsSection reports whether t is a struct with key tags.
func IsSection(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(Fields(t), func(f Field) bool { return f.Has("key") })
}

// IsNamedTables reports whether t is a slice of structs that have a name field.
func IsNamedTables(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && nameField(t.Elem()) != nil
}

func nameField(t reflect.Type) []int {
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Tag.Get("key") == nameKey {
				return field.Index
			}
		}
	}
	return nil
}
