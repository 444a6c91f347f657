package scenario

import (
	"regexp"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
)

// maxTime is 100 years: two such times add up without overflow.
const maxTime = 36525 * 24 * time.Hour

const (
	decimal      = `(?:\d+\.?\d*|\.\d+)`
	durationForm = `a duration with a unit (ns, us, ms, s, m, h or d), such as "30s" or "1h30m"`
)

var durationTerm = regexp.MustCompile(`^(` + decimal + `)(ns|us|µs|μs|ms|s|m|h|d)`)

// ParseDuration reads a time from 0 to 100 years, such as "250us", "1h30m" or
// "1.5d". Only 0 needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	if strings.HasPrefix(text, "-") {
		return 0, input.Errorf("must not be negative, but is %q", text)
	}
	var total time.Duration
	rest := text
	for {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, input.Errorf("must be %s, not %q%s", durationForm, text, input.NumberHint(text))
		}
		unit := term[2]
		times := time.Duration(1)
		if unit == "d" { // Go knows no days.
			unit = "h"
			times = 24
		}
		d, err := time.ParseDuration(term[1] + unit)
		if err != nil || d > (maxTime-total)/times {
			return 0, input.Errorf("must be at most 100 years, not %q", text)
		}
		total += d * times
		rest = rest[len(term[0]):]
		if rest == "" {
			return total, nil
		}
	}
}

func decodeDuration(at schema.Cursor) time.Duration {
	if x, ok := at.Node.Number(); ok {
		if x != 0 {
			at.Want(durationForm)
		}
		return 0
	}
	return decodeText(at, durationForm, ParseDuration)
}

// decodeText reads a string that has a syntax of its own.
func decodeText[T any](at schema.Cursor, form string, parse func(string) (T, error)) (value T) {
	text, ok := at.Text(form)
	if !ok {
		return value
	}
	value, err := parse(text)
	if err != nil {
		at.Errorf("%v", err)
	}
	return value
}
