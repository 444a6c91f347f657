// Package schema fills Go structs from a TOML tree, strictly: an unknown key, a
// wrong type or a value out of range is an error that names its line.
//
// A struct field takes part if it has a key tag. Its other tags are optional:
//
//	key:"qps"       the TOML key
//	key:"*"         the name of the table: a slice of this struct is a table of named tables
//	default:"50"    a TOML value, or else plain text
//	required:""     the key must be given
//	min, max, above bounds on a number, or on each number of a list or map
//	enum:"a,b"      the texts allowed
//	alias:"A=a,B=b" other spellings of them
//	whole:""        the table is one value, which an override replaces and never merges with
//	doc:"..."       one line for the reference
//
// A pointer, slice or map stays nil when its key is absent; a struct is bound as
// if from an empty table, so that it gets its defaults. A slice of structs is an
// array of tables. A blank field names a key that is dealt with before binding.
// Structs without key tags, such as those of Kubernetes, bind by their json tags.
package schema

import (
	"reflect"
	"slices"
	"strings"
)

// Schema holds what tags cannot say about types. It is safe for concurrent use.
type Schema struct {
	decoders map[reflect.Type]func(Cursor, reflect.Value)
	defaults map[reflect.Type]func(Cursor)
	checks   map[reflect.Type]func(Cursor, reflect.Value)
}

// Rule is one entry of a Schema.
type Rule func(*Schema)

// NewSchema returns the Schema with all the given rules.
func NewSchema(rules ...[]Rule) *Schema {
	s := &Schema{
		decoders: map[reflect.Type]func(Cursor, reflect.Value){},
		defaults: map[reflect.Type]func(Cursor){},
		checks:   map[reflect.Type]func(Cursor, reflect.Value){},
	}
	for _, rule := range slices.Concat(rules...) {
		rule(s)
	}
	return s
}

// Decoder makes decode the reader of every T. It reports mistakes to its Cursor.
// Such a T is one value, as with the whole tag.
func Decoder[T any](decode func(Cursor) T) Rule {
	return func(s *Schema) {
		s.decoders[reflect.TypeFor[T]()] = func(at Cursor, v reflect.Value) { v.Set(reflect.ValueOf(decode(at))) }
	}
}

// Enum limits every T to the given values, for types that cannot be tagged.
func Enum[T ~string](values ...T) Rule {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return Decoder(func(at Cursor) T {
		text, ok := at.Text("text")
		if ok {
			at.OneOf(text, names)
		}
		return T(text)
	})
}

// Defaults runs fill before each struct T is bound, for defaults that depend on
// other keys. They win over the defaults of the tags.
func Defaults[T any](fill func(Cursor)) Rule {
	return func(s *Schema) { s.defaults[reflect.TypeFor[T]()] = fill }
}

// Check runs check on every T that was bound without a mistake.
func Check[T any](check func(*T, Cursor)) Rule {
	return func(s *Schema) {
		s.checks[reflect.TypeFor[T]()] = func(at Cursor, v reflect.Value) {
			value, _ := reflect.TypeAssert[*T](v.Addr())
			check(value, at)
		}
	}
}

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

// Shape says how an override treats a table.
type Shape int

// The shapes.
const (
	// Merged tables take the override's keys one by one.
	Merged Shape = iota
	// Whole tables are replaced.
	Whole
	// Named tables are merged, and their keys are names that the user chose.
	Named
)

// ShapeAt returns the shape of the table at path within root. An unknown path
// is Merged, and is left for Bind to refuse.
func (s *Schema) ShapeAt(root reflect.Type, path []string) Shape {
	t, whole := root, false
	for _, key := range path {
		switch t.Kind() {
		case reflect.Slice, reflect.Map:
			t, whole = t.Elem(), false
		case reflect.Struct:
			fields := Fields(t)
			i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
			if i < 0 {
				return Merged
			}
			t, whole = fields[i].Type, fields[i].Has("whole")
		default:
			return Merged
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	switch {
	case whole || s.decoders[t] != nil:
		return Whole
	case IsNamedTables(t):
		return Named
	}
	return Merged
}
