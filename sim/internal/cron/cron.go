// Package cron reads a CronJob's schedule, on a clock whose time 0 is a Monday at 00:00 UTC.
//
// Follows pkg/util/parsers/parsers.go, v1.37, which uses the same library.
package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Not every machine has the tz database.

	"github.com/robfig/cron/v3"
)

// Schedule gives the times at which a CronJob is due.
type Schedule struct{ schedule cron.Schedule }

// epoch is also the first of January, so that months and their days start at time 0 too.
func epoch() time.Time { return time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC) }

// Zone looks up a CronJob's time zone. With no name it is UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf(`%q is not a time zone; give a name of the tz database, such as "Europe/Berlin"`, name)
	}
	return zone, nil
}

// In returns the schedule by the clocks of a time zone.
func (s Schedule) In(zone *time.Location) Schedule {
	if byClock, ok := s.schedule.(*cron.SpecSchedule); ok {
		zoned := *byClock
		zoned.Location = zone
		return Schedule{&zoned}
	}
	return s
}

// Parse reads a schedule as Kubernetes does.
func Parse(text string) (Schedule, error) {
	if strings.Contains(text, "TZ") {
		return Schedule{}, errors.New("must not name a time zone, which has a key of its own")
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		const advice = `give minute, hour, day, month and weekday, such as "0 2 * * *"`
		return Schedule{}, fmt.Errorf("is not a schedule (%w); %s", err, advice)
	}
	s := Schedule{parsed}
	if _, due := s.Next(0); !due {
		return Schedule{}, errors.New("names a date that never comes")
	}
	return s, nil
}

// Next returns the first time after the given one, if there is any.
func (s Schedule) Next(after time.Duration) (time.Duration, bool) {
	next := s.schedule.Next(epoch().Add(after))
	if next.IsZero() { // the library looks five years ahead, and 29 February can be eight away
		next = s.schedule.Next(epoch().Add(after).AddDate(4, 0, 0))
	}
	return next.Sub(epoch()), !next.IsZero()
}
