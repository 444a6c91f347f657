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
