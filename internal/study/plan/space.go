package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/record"
)

// mostInSecondRange bounds the shorter of two ranges, since each of its values starts a search of the longer.
const mostInSecondRange = 100

// Space is what a plan chooses from: the values of one key, or every pair of the values of two.
type Space struct {
	// axes has one or two. Only the first may be a range, which is searched for each value of the second.
	axes []axis
}

// axis is a range, or else a list whose steps are the indexes of its values.
type axis struct {
	span
	list []string
}

// ParseSpace reads one or two --vary flags, each KEY=LOW..HIGH or KEY=A,B,...
func ParseSpace(varies []string) (Space, error) {
	if len(varies) < 1 || len(varies) > 2 {
		return Space{}, input.Errorf("plan takes one or two --vary, not %d; to move several keys together, "+
			`list tables, such as 'nodes.worker={cpu=8,price=0.4},{cpu=16,price=0.7}'`, len(varies))
	}
	var axes []axis
	for _, text := range varies {
		a, err := parseAxis(text)
		if err != nil {
			return Space{}, err
		}
		axes = append(axes, a)
	}
	if len(axes) == 1 {
		return Space{axes}, nil
	}
	return pair(axes[0], axes[1])
}

func parseAxis(text string) (axis, error) {
	_, values, isAssignment := tree.CutAssignment(text)
	// Two dots may also be part of a path, or of a text in a table.
	isRange := strings.Contains(values, "..") && !strings.ContainsAny(values, `,{["'/\`)
	if isRange || !isAssignment {
		r, err := parseRange(text)
		return axis{span: r}, err
	}
	vary, err := experiment.ParseVary(text)
	return listAxis(vary.Key, vary.Values), err
}

func listAxis(key string, values []string) axis {
	return axis{span: span{key: key, high: int64(len(values) - 1)}, list: values}
}

// pair puts first the axis that is to be searched: the range, or the longer of two.
func pair(a, b axis) (Space, error) {
	if a.key == b.key {
		return Space{}, input.Errorf("--vary names %s twice; give all its values in one", a.key)
	}
	isLonger := b.size() > a.size() || b.size() == a.size() && b.key < a.key
	if b.isRange() && (isLonger || !a.isRange()) {
		a, b = b, a
	}
	if b.isRange() {
		if b.size() > mostInSecondRange {
			return Space{}, input.Errorf("of two ranges the shorter is tried in full, but that of %s has %d values, "+
				"and the most is %d; list some, as in %s=%s,%s",
				b.key, b.size(), mostInSecondRange, b.key, b.text(b.low), b.text(b.high))
		}
		var values []string
		for step := b.low; step <= b.high; step++ {
			values = append(values, b.text(step))
		}
		b = listAxis(b.key, values)
	}
	if err := a.checkLeavesAlone(b); err != nil {
		return Space{}, err
	}
	return Space{[]axis{a, b}}, b.checkLeavesAlone(a)
}

// checkLeavesAlone refuses a listed table that sets the other key too, since one of the two would have no effect.
func (a axis) checkLeavesAlone(other axis) error {
	rest, isWithin := strings.CutPrefix(other.key, a.key+".")
	if !isWithin {
		return nil
	}
	path, _, _ := tree.CutAssignment(rest + "=")
	for _, value := range a.list {
		node := tree.ParseValue(value, tree.Pos{})
		if node.Kind != tree.Table {
			continue
		}
		for _, key := range path {
			node = node.Get(key)
		}
		if node != nil {
			return &input.Error{
				File:    "--vary " + a.key + "=" + value,
				Problem: fmt.Sprintf("sets %s, which the other --vary varies; leave it out here", rest),
			}
		}
	}
	return nil
}

// Keys lists the varied keys. A range comes first.
func (s Space) Keys() []string {
	var keys []string
	for _, a := range s.axes {
		keys = append(keys, a.key)
	}
	return keys
}

// HasRange reports whether the first key takes a range, and not a list.
func (s Space) HasRange() bool { return s.axes[0].isRange() }

// size counts the combinations. Two long axes may overflow an integer.
func (s Space) size() float64 {
	size := 1.0
	for _, a := range s.axes {
		size *= float64(a.size())
	}
	return size
}

// groups counts the values of the second key. Without one, there is a single group.
func (s Space) groups() int {
	if len(s.axes) == 1 {
		return 1
	}
	return len(s.axes[1].list)
}

// point returns a combination that has not been run.
func (s Space) point(group int, step int64) *Point {
	p := &Point{Group: group, step: step, Place: s.axes[0].number(step)}
	steps := []int64{step, int64(group)}
	for i, a := range s.axes {
		text := a.text(steps[i])
		p.Texts = append(p.Texts, text)
		p.Values = append(p.Values, record.Metric{Name: a.key, Value: valueOf(text)})
		p.Set = append(p.Set, a.key+"="+text)
	}
	// A table is set before a key within it, which it might otherwise undo or have to create.
	if len(s.axes) == 2 && strings.HasPrefix(s.axes[0].key, s.axes[1].key+".") {
		slices.Reverse(p.Set)
	}
	return p
}

// valueOf returns a plain number as one, and anything else as it was typed.
func valueOf(text string) record.Value {
	if b, isNumber := parseBound(text); isNumber && b.unit == "" {
		return record.Number(b.number)
	}
	return record.Text(text)
}

func (a axis) isRange() bool { return a.list == nil }

func (a axis) size() int64 { return a.high - a.low + 1 }

func (a axis) text(step int64) string {
	if a.isRange() {
		return a.span.text(step)
	}
	return a.list[step]
}
