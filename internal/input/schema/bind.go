package schema

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

// maxErrors keeps the report of a badly wrong file to one screen.
const maxErrors = 20

// binding is the state of one call of Schema.Bind.
type binding struct {
	schema     *Schema
	root       *tree.Node
	mistakes   int
	errors     []error
	warnings   []string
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
		if c.is(tree.Bool, "true or false") {
			v.SetBool(c.Node.Text == "true")
		}
	case v.CanInt():
		c.bindInt(v)
	case v.CanFloat():
		x, ok := c.Node.Number()
		if !ok || math.IsNaN(x) || math.IsInf(x, 0) {
			c.Want("a finite number")
		}
		v.SetFloat(x)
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

func (c Cursor) is(kind tree.Kind, description string) bool {
	if c.Node.Kind != kind {
		c.Want(description)
	}
	return c.Node.Kind == kind
}

func (c Cursor) bindString(v reflect.Value, tag reflect.StructTag) {
	text, ok := c.Text("text in quotes")
	if !ok {
		return
	}
	for pair := range strings.SplitSeq(tag.Get("alias"), ",") {
		if alias, meaning, ok := strings.Cut(pair, "="); ok && text == alias {
			text, c.Node.Text = meaning, meaning
		}
	}
	if enum, ok := tag.Lookup("enum"); ok {
		c.OneOf(text, strings.Split(enum, ","))
	}
	v.SetString(text)
}

func (c Cursor) bindInt(v reflect.Value) {
	x, ok := c.Node.Number()
	n := c.Node.Int()
	if c.Node.Kind == tree.Float { // 1e6 is a fair way to write a count.
		n, ok = int64(x), x == math.Trunc(x) && math.Abs(x) < 1<<53
	}
	switch {
	case !ok:
		c.Want("a whole number")
	case v.OverflowInt(n):
		c.Want("a whole number that fits in " + strconv.Itoa(v.Type().Bits()) + " bits")
	default:
		v.SetInt(n)
	}
}

func (c Cursor) checkBounds(v reflect.Value, tag reflect.StructTag) {
	x := v.Convert(reflect.TypeFor[float64]()).Float()
	// An absent bound is NaN, with which every comparison is false.
	bound := func(name string) float64 {
		if value, err := strconv.ParseFloat(tag.Get(name), 64); err == nil {
			return value
		}
		return math.NaN()
	}
	switch {
	case x <= bound("above"):
		c.Errorf("must be above %s, not %s", tag.Get("above"), c.Node.Text)
	case x < bound("min"):
		c.Errorf("must be at least %s, not %s", tag.Get("min"), c.Node.Text)
	case x > bound("max"):
		c.Errorf("must be at most %s, not %s", tag.Get("max"), c.Node.Text)
	}
}

func (c Cursor) bindStruct(v reflect.Value, tag reflect.StructTag) {
	if !c.is(tree.Table, "a table") {
		return
	}
	if fill := c.run.schema.defaults[v.Type()]; fill != nil {
		fill(c)
	}
	fields := Fields(v.Type())
	known := make([]string, len(fields))
	for i, field := range fields {
		known[i] = field.Key
	}
	unknown := c.refuseUnknown(known)
	for _, field := range fields {
		if value, ok := field.Tag.Lookup("default"); ok {
			c.Default(field.Key, value)
		} else if IsSection(field.Type) && !field.Has("required") {
			c.Default(field.Key, "{}")
		}
		switch at := c.At(field.Key); {
		case at.Node != nil && field.IsExported():
			at.bind(v.FieldByIndex(field.Index), field.Tag)
		case at.Node != nil:
			at.Errorf("can be given only in a file")
		case field.Has("required") && !misspelt(field.Key, unknown):
			at.Errorf("is required")
		}
	}
	_, whole := tag.Lookup("whole")
	c.Node.Section = IsSection(v.Type()) && !whole
	c.Node.Sort(known)
}

// misspelt keeps a key that was misspelt from also being reported as missing.
func misspelt(key string, unknown []string) bool {
	return slices.ContainsFunc(unknown, func(typed string) bool { return input.Suggest(typed, []string{key}) != "" })
}

// refuseUnknown reports and returns the keys of a table that are not known.
func (c Cursor) refuseUnknown(known []string) (unknown []string) {
	for _, key := range c.Node.Keys() {
		if slices.Contains(known, key) {
			continue
		}
		if c.run.mistakes >= maxErrors { // It is only counted, so spare the search for a hint.
			c.run.mistakes++
			continue
		}
		hint := input.Suggest(key, known)
		if hint == "" {
			hint = "; the keys here are " + strings.Join(known, ", ")
		}
		c.At(key).Errorf("unknown key%s", hint)
		unknown = append(unknown, key)
	}
	return unknown
}

func (c Cursor) bindMap(v reflect.Value, tag reflect.StructTag) {
	if !c.is(tree.Table, "a table") {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, key := range c.Node.Keys() {
		at, value := c.At(key), reflect.New(v.Type().Elem()).Elem()
		if inner := at.Node.Keys(); len(inner) > 0 && (value.Kind() == reflect.String || value.CanInt()) {
			at.Errorf("must be one value, not a table; a key with dots needs quotes, as in %q", key+"."+inner[0])
			continue
		}
		at.bind(value, tag)
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
}

func (c Cursor) bindNamed(v reflect.Value) {
	header := tree.JoinPath(c.path)
	if !c.is(tree.Table, "named tables, as in ["+header+".NAME]") {
		return
	}
	c.Node.Section = true
	for _, name := range c.Node.Keys() {
		at, item := c.At(name), reflect.New(v.Type().Elem()).Elem()
		if at.Node.Kind != tree.Table {
			at.Errorf("belongs in a table with a name, as in [%s.NAME]", header)
			continue
		}
		item.FieldByIndex(nameField(item.Type())).SetString(name)
		at.bind(item, "")
		v.Set(reflect.Append(v, item))
	}
}

func (c Cursor) bindList(v reflect.Value, tag reflect.StructTag) {
	if !c.is(tree.Array, "a list in square brackets") {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(c.Node.Items), len(c.Node.Items)))
	for i := range c.Node.Items {
		c.Item(i).bind(v.Index(i), tag)
	}
}
