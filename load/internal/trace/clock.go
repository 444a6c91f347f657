package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

const day = 24 * time.Hour

var (
	timeUnits = map[string]int64{
		"ns": 1, "us": 1e3, "ms": 1e6, "s": second,
		"m": 60 * second, "min": 60 * second, "h": 3600 * second, "d": int64(day),
	}
	otherDate = regexp.MustCompile(`^\d+[-/.]\w+[-/.]\d+`)
	monthName = regexp.MustCompile(`(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
)

// clock reads a table's instants, which are all dates or all numbers.
type clock struct {
	*sheet.Reader
	unit int64
	// unix is set if the numbers count from 1970, as dates do.
	unix bool
	// dates says whether the first instant was a date. It is nil until an instant has been read.
	dates  *bool
	packed *packedDates
}

func newClock(s *sheet.Reader, packed *packedDates, unit string) clock {
	unit, unix := strings.CutPrefix(unit, "unix_")
	return clock{Reader: s, unit: timeUnits[cmp.Or(unit, "s")], unix: unix, packed: packed}
}

func (k *clock) instant(c sheet.Column) (t time.Duration) {
	cell := k.Text(c)
	isDate := input.BeginsAsDate(cell)
	switch {
	case isDate && c.IsScaled():
		k.Failf(c, "%.60q is a date, which cannot be scaled; remove scale.time, and use speedup", cell)
	case isDate:
		t = k.date(c)
	case monthName.MatchString(cell):
		k.Failf(c, "%.60q names its month; write dates as in 2024-03-01 14:30:00", cell)
	case otherDate.MatchString(cell):
		k.Failf(c, "%.60q may have its day or its month first; write dates as in 2024-03-01 14:30:00", cell)
	default:
		t = span(k.Reader, measured{c, k.unit})
		k.packed.see(k.Reader, c)
	}
	if k.dates == nil && k.Good() {
		k.dates = new(isDate)
	} else if k.Good() && *k.dates != isDate {
		k.Failf(c, "%q is not like the times before it; write them all as dates, or all as numbers", cell)
	}
	return t
}

func (k *clock) date(c sheet.Column) time.Duration {
	date, ok := input.ParseDate(k.Text(c))
	if t := date.Sub(time.Unix(0, 0)); ok && t >= 0 && t <= MaxTime {
		return t
	}
	k.Failf(c, "%.60q is not a date from 1970 to 2069; "+
		"write it as in 2024-03-01 14:30:00, or 2024-03-01T14:30:00+01:00", k.Text(c))
	return 0
}

// mayBeDayNumbers reports whether every arrival could be a date from 1990 to 2069, as a spreadsheet
// saves one that has lost its format. Read as seconds, those would make months of pods one burst.
func (k *clock) mayBeDayNumbers(pods []source.Pod) bool {
	if k.dates == nil || *k.dates {
		return false
	}
	return !slices.ContainsFunc(pods, func(p source.Pod) bool { return !mayBeDayNumber(p.Arrival) })
}

func mayBeDayNumber(t time.Duration) bool { return t >= 32874*time.Second && t < 62094*time.Second }

// packedDates looks out for dates that are written as numbers, such as 20250317. A true time may look like
// one by chance, so they are worth a warning only if every number that large does.
type packedDates struct {
	first    *input.Error
	ruledOut bool
}

// see takes a cell of a column of times, which has been read as a number.
func (p *packedDates) see(s *sheet.Reader, c sheet.Column) {
	const layout = "20060102150405"
	const earliest = "19900101"
	if p.ruledOut || !s.Good() {
		return
	}
	digits, _, _ := strings.Cut(s.Text(c), ".")
	if len(digits) < len(earliest) || len(digits) == len(earliest) && digits < earliest {
		return
	}
	date, err := time.Parse(layout[:min(len(digits)/2*2, len(layout))], digits)
	switch {
	case err != nil || date.Year() < 1990 || date.Year() > 2069:
		p.first = nil
		p.ruledOut = true
	case p.first == nil:
		p.first = s.Errorf(c, "%s is read as a number, but looks like a date; if it is one, write it as %s",
			s.Text(c), date.Format(time.DateTime))
	}
}

func (p *packedDates) warnings() []string {
	if p.first == nil {
		return nil
	}
	return []string{p.first.Error()}
}

// rebase shifts the arrivals so that the first is at 0, if the table's times count from 1970.
func (k *clock) rebase(pods []source.Pod) {
	if len(pods) == 0 || !k.unix && (k.dates == nil || !*k.dates) {
		return
	}
	first := slices.MinFunc(pods, func(a, b source.Pod) int { return cmp.Compare(a.Arrival, b.Arrival) }).Arrival
	for i := range pods {
		pods[i].Arrival -= first
	}
}
