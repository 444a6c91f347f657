// Package fit derives a [kubelet] table from the start-ups that a log shows.
package fit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/study/startup"
)

// maxValues bounds the length of an empirical distribution.
const maxValues = 200

// Figure is one key of the table.
type Figure struct {
	Key string
	// Pods is how many pods are behind the figure. With none, there is no figure.
	Pods int
	// The value is Times, in ascending order. If there are none, it is Flag, or else Count.
	Times []time.Duration
	Flag  *bool
	Count int
	// Note says how the figure was found, or why there is none.
	Note string
}

// Table has a Figure for each key that a log can bear on.
type Table []Figure

// Kubelet fits the table.
func Kubelet(set startup.Set) Table {
	relist := relistPeriod(set)
	period := usualRelist
	if relist.Pods > 0 {
		period = relist.Times[0]
	}
	sandbox, container := runtimeTimes(set, period)
	slots, peak := runtimeSlots(set)
	relist, onDemand := relistOnDemand(relist)
	return Table{setupTime(set, peak), pullTime(set), sandbox, container, relist, onDemand, slots}
}

// relistOnDemand tells from how long starts wait whether the kubelet relists at once after one.
// If it does, that wait says nothing of the period at which it notices exits.
func relistOnDemand(lag Figure) (period, onDemand Figure) {
	const atOnce = 100 * time.Millisecond
	onDemand = Figure{Key: "relist_on_demand", Pods: lag.Pods, Note: lag.Note}
	switch {
	case lag.Pods == 0:
	case lag.Times[0] < atOnce:
		onDemand.Flag = new(true)
		onDemand.Note = "starts are noticed at once"
		lag = Figure{Key: lag.Key, Note: "starts are noticed at once, so they do not show it"}
	default:
		onDemand.Flag = new(false)
		onDemand.Note = "starts wait for a relist"
	}
	return lag, onDemand
}

// measured returns a figure that draws from samples, which it reorders. Its note is how, or whyNot if there are none.
func measured(key string, samples []time.Duration, how, whyNot string) Figure {
	if len(samples) == 0 {
		return Figure{Key: key, Note: whyNot}
	}
	slices.Sort(samples)
	// Each value is the mean of an equal share of the samples, so a long tail keeps its weight.
	values := make([]time.Duration, min(len(samples), maxValues))
	for i := range values {
		from := i * len(samples) / len(values)
		to := (i + 1) * len(samples) / len(values)
		values[i] = mean(samples[from:to]).Round(time.Microsecond)
	}
	// A log cuts times to the microsecond, so that equal spans may differ by one.
	if values[len(values)-1]-values[0] <= time.Microsecond {
		values = []time.Duration{values[len(values)/2]}
	}
	return Figure{Key: key, Pods: len(samples), Times: values, Note: how}
}

func mean(samples []time.Duration) time.Duration {
	var sum float64
	for _, s := range samples {
		sum += float64(s)
	}
	return time.Duration(sum / float64(len(samples)))
}

// Mean returns the mean of a figure that has Times.
func (f Figure) Mean() time.Duration { return mean(f.Times) }

// TOML returns kubelet.toml.
func (t Table) TOML() []byte {
	var b strings.Builder
	b.WriteString("# Fitted to kubelet logs by ksim. Use it in a scenario with: extends = \"kubelet.toml\"\n" +
		"# A key with no figure keeps its default.\n\n[kubelet]\n")
	for _, f := range t {
		switch f.Pods {
		case 0:
			fmt.Fprintf(&b, "\n# No figure for %s: %s.\n", f.Key, f.Note)
		case 1:
			fmt.Fprintf(&b, "\n# From 1 pod: %s.\n%s = %s\n", f.Note, f.Key, f.value())
		default:
			fmt.Fprintf(&b, "\n# From %d pods: %s.\n%s = %s\n", f.Pods, f.Note, f.Key, f.value())
		}
	}
	return []byte(b.String())
}

func (f Figure) value() string {
	if f.Flag != nil {
		return strconv.FormatBool(*f.Flag)
	}
	quoted := make([]string, len(f.Times))
	for i, t := range f.Times {
		quoted[i] = `"` + strings.Replace(t.String(), "µ", "u", 1) + `"`
	}
	switch len(quoted) {
	case 0:
		return fmt.Sprint(f.Count)
	case 1:
		return quoted[0]
	}
	var rows strings.Builder
	for row := range slices.Chunk(quoted, 8) {
		rows.WriteString("  " + strings.Join(row, ", ") + ",\n")
	}
	return "{ dist = \"empirical\", values = [\n" + rows.String() + "] }"
}
