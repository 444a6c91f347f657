package record

import (
	"encoding/json"
	"math"
	"strconv"
)

// Value is a metric's value: a number, a text, or null, which is the zero Value.
type Value struct {
	number           float64
	text             string
	isNumber, isText bool
}

// Number returns a numeric Value, or null for NaN and the infinities.
func Number(x float64) Value {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Value{}
	}
	return Value{number: x, isNumber: true}
}

// Text returns a textual Value.
func Text(s string) Value { return Value{text: s, isText: true} }

// Number returns the value, if it is a number.
func (v Value) Number() (float64, bool) { return v.number, v.isNumber }

// Text returns the value, if it is a text.
func (v Value) Text() (string, bool) { return v.text, v.isText }

// String spells the value in full. Null is "null".
func (v Value) String() string {
	switch {
	case v.isNumber:
		return strconv.FormatFloat(v.number, 'f', -1, 64)
	case v.isText:
		return v.text
	}
	return "null"
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.isText {
		return json.Marshal(v.text)
	}
	return []byte(v.String()), nil
}

// Metric is a named figure of a run.
type Metric struct {
	Name  string
	Value Value
}

// Metrics lists a run's figures in a fixed order.
type Metrics []Metric

// Get returns the named metric, or null if there is none.
func (m Metrics) Get(name string) Value {
	for _, metric := range m {
		if metric.Name == name {
			return metric.Value
		}
	}
	return Value{}
}

// MarshalJSON writes the metrics as one object, keeping their order.
func (m Metrics) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, metric := range m {
		name, err := json.Marshal(metric.Name)
		if err != nil {
			return nil, err
		}
		value, err := metric.Value.MarshalJSON()
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, name...)
		out = append(out, ':')
		out = append(out, value...)
	}
	return append(out, '}'), nil
}
