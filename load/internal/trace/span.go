package trace

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
)

const decimal = `(\d{1,18}(?:\.\d{1,9})?)`

// Each of spelledSpans has four groups: the days, hours, minutes and seconds.
var spelledSpans = []*regexp.Regexp{
	// Slurm writes 2-01:30:00, pandas "2 days 01:30:00", and Python "2 days, 1:30:00".
	regexp.MustCompile(`^(?:(\d{1,5})(?:-| days?,? ))?(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d{1,9})?)$`),
	// pandas leaves the clock out if the whole column is of whole days.
	regexp.MustCompile(`^` + decimal + ` days?()()()$`),
	// ISO 8601 has P2DT1H30M0S. Its months and years have no fixed length.
	regexp.MustCompile(`^P(?:` + decimal + `D)?(?:T(?:` + decimal + `H)?(?:` + decimal + `M)?(?:` + decimal + `S)?)?$`),
	// Go and kubectl write 2d1h30m.
	regexp.MustCompile(`^(?:` + decimal + `d)?(?:` + decimal + `h)?(?:` + decimal + `m)?(?:` + decimal + `s)?$`),
}

// isSpelled reports whether a cell is more than a number and one unit.
func isSpelled(cell string) bool {
	return strings.ContainsAny(strings.TrimRight(cell, "dhminsu"), ":dhmP")
}

// span returns a length of time: a number with or without a unit, or one of spelledSpans.
func span(s *sheet.Reader, c measured) time.Duration {
	cell := s.Text(c.Column)
	if !isSpelled(cell) {
		return time.Duration(s.Quantity(c.Column, c.unit, int64(MaxTime), timeUnits))
	}
	length, ok := parseSpan(cell)
	if !ok {
		s.Failf(c.Column, "%.60q is not a time from 0 to 100 years; "+
			"give hours, minutes and seconds, as in 01:30:00 or 2-01:30:00", cell)
		return 0
	}
	return time.Duration(s.Scale(c.Column, int64(length), int64(MaxTime)))
}

func parseSpan(cell string) (time.Duration, bool) {
	for _, form := range spelledSpans {
		part := form.FindStringSubmatch(cell)
		if part == nil || cmp.Or(part[1:]...) == "" {
			continue
		}
		var terms string
		for i, unit := range []string{"d", "h", "m", "s"} {
			if number := part[i+1]; number != "" {
				terms += strings.Replace(number, ",", ".", 1) + unit
			}
		}
		length, err := scenario.ParseDuration(terms)
		return length, err == nil && length <= MaxTime
	}
	return 0, false
}
