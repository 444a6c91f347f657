package schema

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input/tree"
)

func (c Cursor) bindString(v reflect.Value, tag reflect.StructTag) {
	text, ok := c.Text("text in quotes")
	if !ok {
		return
	}
	for pair := range strings.SplitSeq(tag.Get("alias"), ",") {
		if alias, meaning, ok := strings.Cut(pair, "="); ok && text == alias {
			text = meaning
			c.Node.Text = meaning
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
		n = int64(x)
		ok = x == math.Trunc(x) && math.Abs(x) < 1<<53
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

func (c Cursor) bindFloat(v reflect.Value) {
	x, ok := c.Node.Number()
	if !ok || math.IsNaN(x) || math.IsInf(x, 0) {
		c.Want("a finite number")
	}
	v.SetFloat(x)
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
