package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
)

func (c Cursor) bindStruct(v reflect.Value, tag reflect.StructTag) {
	if !c.require(tree.Table, "a table") {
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
	if !c.require(tree.Table, "a table") {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, key := range c.Node.Keys() {
		at := c.At(key)
		value := reflect.New(v.Type().Elem()).Elem()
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
	if !c.require(tree.Table, "named tables, as in ["+header+".NAME]") {
		return
	}
	c.Node.Section = true
	for _, name := range c.Node.Keys() {
		at := c.At(name)
		item := reflect.New(v.Type().Elem()).Elem()
		if at.Node.Kind != tree.Table {
			at.Errorf("belongs in a table with a name, as in [%s.NAME]", header)
			continue
		}
		item.FieldByIndex(nameField(item.Type())).SetString(name)
		at.bind(item, "")
		v.Set(reflect.Append(v, item))
	}
}
