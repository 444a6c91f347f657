package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

const day = 24 * time.Hour

var (
	timeUnits = map[string]int64{
		"ns": 1, "us": 1e3, "ms": 1e6, "s": second,
		"m": 60 * second, "min": 60 * second, "h": 3600 * second, "d": int64(day),
	}
	// Only year-first dates say which number is the month.
	yearFirst   = regexp.MustCompile(`^\d{4}[-/]\d\d[-/]\d\d`)
	otherDate   = regexp.MustCompile(`^\d+[-/.]\w+[-/.]\d+`)
	monthName   = regexp.MustCompile(`(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
	dateLayouts = []string{
		"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07",
		"2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 UTC",
		"2006-01-02 15:04Z07:00", "2006-01-02 15:04", "2006-01-02",
	}
	// dateMarks spells a date as the layouts do. "UTC" stands for itself so that it keeps its T.
	dateMarks = strings.NewReplacer("/", "-", "T", " ", "UTC", "UTC")
	stopwatch = regexp.MustCompile(`^(?:(\d{1,5})-)?(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)$`)
)

// clock reads a table's instants, which are all dates or all numbers.
type clock struct {
	*sheet.Reader
	unit int64
	// unix is set if the numbers count from 1970, as dates do.
	unix bool
	// dates says whether the first instant was a date. It is nil until an instant has been read.
	dates *bool
}

func newClock(s *sheet.Reader, unit string) clock {
	unit, unix := strings.CutPrefix(unit, "unix_")
	return clock{Reader: s, unit: timeUnits[cmp.Or(unit, "s")], unix: unix}
}

func (k *clock) instant(c sheet.Column) (t time.Duration) {
	cell := k.Text(c)
	isDate := yearFirst.MatchString(cell)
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
	}
	if k.dates == nil && k.Good() {
		k.dates = new(isDate)
	} else if k.Good() && *k.dates != isDate {
		k.Failf(c, "%q is not like the times before it; write them all as dates, or all as numbers", cell)
	}
	return t
}

func (k *clock) date(c sheet.Column) time.Duration {
	cell := dateMarks.Replace(k.Text(c))
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, cell); err == nil {
			if t := date.Sub(time.Unix(0, 0)); t >= 0 && t <= MaxTime {
				return t
			}
		}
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

// span returns a length of time: a number with or without a unit, or [DAYS-]HH:MM:SS.
func span(s *sheet.Reader, c measured) time.Duration {
	cell := s.Text(c.Column)
	if !strings.Contains(cell, ":") {
		return time.Duration(s.Quantity(c.Column, c.unit, int64(MaxTime), timeUnits))
	}
	if part := stopwatch.FindStringSubmatch(cell); part != nil {
		days, _ := strconv.Atoi(part[1]) // 0 if there are none
		rest, err := time.ParseDuration(part[2] + "h" + part[3] + "m" + part[4] + "s")
		if err == nil && time.Duration(days) <= (MaxTime-rest)/day && rest <= MaxTime {
			return time.Duration(s.Scale(c.Column, int64(time.Duration(days)*day+rest), int64(MaxTime)))
		}
	}
	s.Failf(c.Column, "%.60q is not a time of up to 100 years; "+
		"give hours, minutes and seconds, as in 01:30:00 or 2-01:30:00", cell)
	return 0
}
