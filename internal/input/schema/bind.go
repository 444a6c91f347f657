package schema

import (
	"errors"
	"reflect"

	"github.com/ksim/ksim/internal/input/tree"
)

// maxErrors keeps the report of a badly wrong file to one screen.
const maxErrors = 20

// binding is the state of one call of Schema.Bind.
type binding struct {
	schema *Schema
	root   *tree.Node
	// mistakes counts them all, while errors holds the first maxErrors.
	mistakes int
	errors   []error
	warnings []string
	// warnedList is the array that the last warning was about, if any.
	warnedList *tree.Node
}

// Bind fills the struct that target points to. It also completes root: defaults
// are added and keys put in the structs' order, so that root binds to the same
// value whatever the defaults become. The error joins *input.Error values.
func (s *Schema) Bind(root *tree.Node, target any) (warnings []string, err error) {
	run := &binding{schema: s, root: root}
	Cursor{Node: root, run: run}.Bind(target)
	if more := run.mistakes - maxErrors; more > 0 {
		run.errors = append(run.errors, ErrorAt(root, nil, "and %d more", more))
	}
	return run.warnings, errors.Join(run.errors...)
}

// Bind fills what target points to from the value here, and reports whether it
// met no mistake.
func (c Cursor) Bind(target any) bool {
	before := c.run.mistakes
	c.bind(reflect.ValueOf(target).Elem(), "")
	return c.run.mistakes == before
}

func (c Cursor) bind(v reflect.Value, tag reflect.StructTag) {
	before := c.run.mistakes
	if decode := c.run.schema.decoders[v.Type()]; decode != nil {
		decode(c, v)
		c.Node.Section = false
	} else {
		c.bindKind(v, tag)
	}
	if c.run.mistakes == before && (v.CanInt() || v.CanFloat()) {
		c.checkBounds(v, tag)
	}
	if check := c.run.schema.checks[v.Type()]; check != nil && c.run.mistakes == before {
		check(c, v)
	}
}

func (c Cursor) bindKind(v reflect.Value, tag reflect.StructTag) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		c.bind(v.Elem(), tag)
	case kind == reflect.String:
		c.bindString(v, tag)
	case kind == reflect.Bool:
		if c.require(tree.Bool, "true or false") {
			v.SetBool(c.Node.Text == "true")
		}
	case v.CanInt():
		c.bindInt(v)
	case v.CanFloat():
		c.bindFloat(v)
	case kind == reflect.Struct:
		c.bindStruct(v, tag)
	case kind == reflect.Map:
		c.bindMap(v, tag)
	case IsNamedTables(v.Type()):
		c.bindNamed(v)
	case kind == reflect.Slice:
		c.bindList(v, tag)
	default:
		c.Errorf("cannot be given in a scenario")
	}
}

// require reports whether the value is of the given kind. If it is not, that is a mistake.
func (c Cursor) require(kind tree.Kind, description string) bool {
	if c.Node.Kind != kind {
		c.Want(description)
	}
	return c.Node.Kind == kind
}

func (c Cursor) bindList(v reflect.Value, tag reflect.StructTag) {
	if !c.require(tree.Array, "a list in square brackets") {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(c.Node.Items), len(c.Node.Items)))
	for i := range c.Node.Items {
		c.Item(i).bind(v.Index(i), tag)
	}
}
