package simtest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// Where returns the rows that keep accepts.
func Where[T any](rows []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !keep(row) })
}

// ToMillisecond rounds a time.
func ToMillisecond(at record.Time) time.Duration { return time.Duration(at).Round(time.Millisecond) }

// InRoundSeconds returns a time in seconds, with three decimals.
func InRoundSeconds(at record.Time) float64 { return math.Round(at.Seconds()*1000) / 1000 }

// WholeSeconds spells a time in seconds, with "-" for never.
func WholeSeconds(at record.Time) string {
	if !at.Happened() {
		return "-"
	}
	return fmt.Sprint(time.Duration(at).Round(time.Second).Seconds())
}

// Millis returns one time of each pod, in the order of submission. Never is -1.
func Millis(o *Outcome, of func(record.Pod) record.Time) (times []int64) {
	for _, pod := range inOrderOfSubmission(o.Pods) {
		if at := of(pod); at.Happened() {
			times = append(times, ToMillisecond(at).Milliseconds())
		} else {
			times = append(times, -1)
		}
	}
	return times
}

func inOrderOfSubmission(pods []record.Pod) []record.Pod {
	return slices.SortedFunc(slices.Values(pods), func(a, b record.Pod) int { return cmp.Compare(a.UID, b.UID) })
}

// VolumeRows spells each volume's node, group, GiB taken and phase, sorted.
func VolumeRows(o *Outcome) (rows []string) {
	for _, v := range o.Volumes {
		rows = append(rows, fmt.Sprint(v.Node, " ", v.Group, " ", v.AllocatedBytes>>30, " ", v.Phase))
	}
	slices.Sort(rows)
	return rows
}

// CallsMadeBy counts a client's API calls. It is exact only if until is a whole number of the timeline's steps.
func CallsMadeBy(o *Outcome, client string) int {
	total := 0.0
	for _, rate := range o.Timeline.Values(record.Calls(client)) {
		total += rate * o.Timeline.Step.Seconds()
	}
	return int(math.Round(total))
}
