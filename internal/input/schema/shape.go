package schema

import (
	"reflect"
	"slices"
)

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
	t := root
	whole := false
	for _, key := range path {
		switch t.Kind() {
		case reflect.Slice, reflect.Map:
			t = t.Elem()
			whole = false
		case reflect.Struct:
			fields := Fields(t)
			i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
			if i < 0 {
				return Merged
			}
			t = fields[i].Type
			whole = fields[i].Has("whole")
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
