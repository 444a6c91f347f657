package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Tolerance is how far apart two sides may take the same step. It is for the whole run: errors do not get to add up.
const Tolerance = 2 * time.Second

// Subjects returns those that either side has, sorted.
func Subjects(a, b Outcome) []string {
	subjects := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// FirstDifference compares two histories of a subject. Each state that lasts longer than Tolerance on either side
// must be on the other too, and must begin and end there within Tolerance.
// It returns the time until which they agree, and whether that is before the end.
func FirstDifference(a, b []Step, until time.Duration) (at time.Duration, differ bool) {
	first, second := spans(a, until), spans(b, until)
	at = min(firstUnmatched(first, second, until), firstUnmatched(second, first, until))
	return at, at < until
}

type span struct {
	from, to time.Duration
	state    string
}

func spans(steps []Step, until time.Duration) []span {
	all := []span{{0, until, nothing}}
	for _, step := range steps {
		last := &all[len(all)-1]
		if step.State != last.state {
			last.to = step.At
			all = append(all, span{step.At, until, step.State})
		}
	}
	return all
}

func firstUnmatched(spans, others []span, until time.Duration) time.Duration {
	for _, s := range spans {
		agreedUntil := s.from
		matched := s.to-s.from <= Tolerance
		for _, other := range others {
			if other.state == s.state && (other.from-s.from).Abs() <= Tolerance {
				agreedUntil = max(agreedUntil, min(s.to, other.to))
				matched = matched || (other.to-s.to).Abs() <= Tolerance
			}
		}
		if !matched {
			return agreedUntil
		}
	}
	return until
}

// Explain shows the steps of both sides around a time.
func Explain(subject string, kubernetes, ksim []Step, at time.Duration) string {
	return fmt.Sprintf("%s differ from %.3fs on.\nKubernetes:\n%sksim:\n%s",
		subject, at.Seconds(), around(kubernetes, at), around(ksim, at))
}

func around(steps []Step, at time.Duration) string {
	next := slices.IndexFunc(steps, func(step Step) bool { return step.At >= at })
	if next < 0 {
		next = len(steps)
	}
	var text strings.Builder
	for _, step := range steps[max(next-2, 0):min(next+3, len(steps))] {
		fmt.Fprintf(&text, "%10.3fs %s\n", step.At.Seconds(), step.State)
	}
	return text.String()
}
