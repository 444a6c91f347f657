package kubeletlog

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/ksim/ksim/internal/study/startup"
)

// The years that a probe's time can hold.
const (
	FirstYear = 1971
	LastYear  = 2261
)

func yearInRange(year int) bool { return year >= FirstYear && year <= LastYear }

// YearSource says where a log's year came from.
type YearSource string

// The sources of a year, best first.
const (
	FromFlag     YearSource = "--year"
	FromLog      YearSource = "the log"
	FromFileDate YearSource = "the file's date"
)

// stamp is a line's time, before the year is known.
type stamp struct {
	// years counts the New Years since the file's first line.
	years int
	month time.Month
	day   int
	clock time.Duration
	// zone is how far the clock is ahead of UTC.
	zone time.Duration
	// exact replaces all else in a JSON line.
	exact startup.Time
}

// clock follows the dates of a file's lines, to find their year, which a klog header leaves out.
type clock struct {
	// base is the year of the first line, once there is a source for it.
	base     int
	source   YearSource
	fileDate time.Time
	latest   stamp
	// today is the latest line's day as it stands in a date: "-08-20".
	today []byte
	// previous is the stamp of the latest kubelet's line. ascents counts those that are newer than
	// the one before them, less those that are older.
	previous stamp
	ascents  int
}

func newClock(year int, fileDate time.Time) clock {
	c := clock{base: year, fileDate: fileDate}
	if year != 0 {
		c.source = FromFlag
	}
	return c
}

// advance moves on to a line, and fills in its years.
func (c *clock) advance(s *stamp) {
	last := &c.latest
	s.years = last.years
	if s.month != last.month || s.day != last.day {
		switch {
		case last.month-s.month >= 6:
			s.years++
		case last.month == time.January && last.day == 1 && s.month == time.December && s.day == 31:
			s.years-- // Lines are not always in order.
		case s.month-last.month >= 6 && c.isNewestFirst():
			s.years--
		}
		c.today = fmt.Appendf(c.today[:0], "-%02d-%02d", s.month, s.day)
	}
	*last = *s
}

// noteOrder takes the stamp of each kubelet's line in turn.
func (c *clock) noteOrder(s stamp) {
	p := c.previous
	c.previous = s
	if p != (stamp{}) {
		c.ascents += cmp.Or(cmp.Compare(s.exact, p.exact), cmp.Compare(s.years, p.years),
			cmp.Compare(s.month, p.month), cmp.Compare(s.day, p.day), cmp.Compare(s.clock, p.clock))
	}
}

// isNewestFirst reports whether the lines so far mostly go back in time, as with journalctl --reverse.
// One step back is no sign of that, since a clock may be set back.
func (c *clock) isNewestFirst() bool { return c.ascents < -1 }

// sawDate takes a whole date that the log gives for the present.
func (c *clock) sawDate(date time.Time) {
	year, month, day := date.Date()
	if !yearInRange(year) || c.source == FromFlag {
		return
	}
	c.advance(&stamp{month: month, day: day})
	c.setYear(year)
}

// setYear takes the log's word for the year of the latest line.
func (c *clock) setYear(year int) {
	switch c.source {
	case "":
		c.base = year - c.latest.years
		c.source = FromLog
	case FromLog:
		c.latest.years = year - c.base
	}
}

// sawPrefix takes the year and the zone of the latest line from the instant that its prefix gives.
func (c *clock) sawPrefix(s *stamp, at time.Time) {
	const widestZone = 15 * time.Hour
	const zoneStep = 15 * time.Minute
	for year := at.Year() - 1; year <= at.Year()+1; year++ {
		if ahead := s.midnight(year).Add(s.clock).Sub(at); ahead.Abs() < widestZone {
			c.setYear(year)
			s.years = c.latest.years
			s.zone = ahead.Round(zoneStep)
		}
	}
}

// lookForYear looks for a date within an hour or so of the latest line. Other dates
// may be of any year, and a certificate often expires on the same day of a later one.
func (c *clock) lookForYear(line []byte) {
	if c.source != "" || c.today == nil {
		return
	}
	for rest := line; ; {
		i := bytes.Index(rest, c.today)
		if i < 0 || len(rest) < i+len("-08-20T23") {
			return
		}
		if i >= 4 {
			year, hour := number(rest[i-4:i]), number(rest[i+7:i+9])
			if apart := hour - int(c.latest.clock/time.Hour); yearInRange(year) && hour >= 0 && apart*apart <= 1 {
				// The words lack their first letter, which may be of either case.
				if !contains(line, "ertificate") && !contains(line, "xpir") {
					c.setYear(year)
				}
				return
			}
		}
		rest = rest[i+1:]
	}
}

// settle fixes the year if nothing has given it yet. It takes the last year in which the newest line
// would be no newer than the file.
func (c *clock) settle(first stamp) {
	if c.source != "" {
		return
	}
	newest := c.latest
	if c.isNewestFirst() {
		newest = first
	}
	// The extra day allows for zones.
	limit := c.fileDate.UTC().AddDate(0, 0, 1)
	year := limit.Year()
	for newest.midnight(year).After(limit) {
		year--
	}
	c.base = year - newest.years
	c.source = FromFileDate
}

// resolve returns the instant of a stamp. It fails on a day that the year lacks.
func (c *clock) resolve(s stamp) (startup.Time, bool) {
	if s.exact != 0 {
		return s.exact, true
	}
	year := c.base + s.years
	midnight := s.midnight(year)
	return startup.Time(midnight.Add(s.clock - s.zone).UnixNano()), yearInRange(year) && midnight.Day() == s.day
}

func (s *stamp) midnight(year int) time.Time {
	return time.Date(year, s.month, s.day, 0, 0, 0, 0, time.UTC)
}
