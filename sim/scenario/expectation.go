package scenario

import (
	"regexp"
	"strconv"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/sim/record"
)

// Expectation is a condition on a metric.
type Expectation struct {
	// Metric is a name that this package does not check.
	Metric string

	op string
	// spelling is the value as it was written.
	spelling string
	want     record.Value
}

const expectationForm = `METRIC OP VALUE, such as "startup_p99_s < 5", where OP is one of == != < <= > >=`

var (
	expectationText = regexp.MustCompile(`^\s*([A-Za-z_][\w./-]*)\s*(==|!=|<=|>=|<|>)\s*([^\s=<>].*?)\s*$`)
	quotedText      = regexp.MustCompile(`^(?:"[^"]*"|'[^']*')$`)
	numberText      = regexp.MustCompile(`^[+-]?` + decimal + `(?:[eE][+-]?\d+)?$`)
)

// ParseExpectation reads METRIC OP VALUE. OP is one of == != < <= > >=, and
// VALUE is a number or, after == and !=, a text in single or double quotes.
func ParseExpectation(text string) (Expectation, error) {
	parts := expectationText.FindStringSubmatch(text)
	if parts == nil {
		return Expectation{}, input.Errorf("%q is not %s", text, expectationForm)
	}
	e := Expectation{Metric: parts[1], op: parts[2], spelling: parts[3]}
	if quotedText.MatchString(e.spelling) {
		if e.op != "==" && e.op != "!=" {
			return Expectation{}, input.Errorf("in %q, a text can be compared only with == or !=", text)
		}
		e.want = record.Text(e.spelling[1 : len(e.spelling)-1])
		return e, nil
	}
	number, err := strconv.ParseFloat(e.spelling, 64)
	if err != nil || !numberText.MatchString(e.spelling) {
		return Expectation{}, input.Errorf("in %q, %s must be a finite number with no unit, or a text in quotes%s",
			text, e.spelling, input.NumberHint(e.spelling))
	}
	e.want = record.Number(number)
	return e, nil
}

func decodeExpectation(at schema.Cursor) Expectation {
	return decodeText(at, expectationForm, ParseExpectation)
}

// IsText reports whether the metric is compared with a text.
func (e Expectation) IsText() bool {
	_, ok := e.want.Text()
	return ok
}

// Text returns that text without its quotes, or "" for a number.
func (e Expectation) Text() string {
	text, _ := e.want.Text()
	return text
}

// String spells the condition so that ParseExpectation reads it back.
func (e Expectation) String() string { return e.Metric + " " + e.op + " " + e.spelling }

// Met reports whether the metric's value meets the condition. Null, and a value
// of the other type, fail every comparison, != included.
func (e Expectation) Met(value record.Value) bool {
	if e.IsText() {
		text, ok := value.Text()
		return ok && (text == e.Text()) == (e.op == "==")
	}
	got, ok := value.Number()
	want, _ := e.want.Number()
	switch {
	case !ok:
		return false
	case got < want:
		return e.op == "<" || e.op == "<=" || e.op == "!="
	case got > want:
		return e.op == ">" || e.op == ">=" || e.op == "!="
	}
	return e.op == "==" || e.op == "<=" || e.op == ">="
}
