package tables

import (
	"encoding/json"
	"io"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// summaryFormat rises when summary.json changes in a way that breaks its readers.
const summaryFormat = 1

// WriteSummary writes summary.json.
func WriteSummary(w io.Writer, r *record.Result) error {
	return WriteJSON(w, struct {
		Format   int            `json:"format"`
		Scenario string         `json:"scenario"`
		Seed     int64          `json:"seed"`
		Metrics  record.Metrics `json:"metrics"`
		Warnings []string       `json:"warnings"`
	}{summaryFormat, r.Scenario, r.Seed, r.Metrics, neverNull(r.Warnings)})
}

// neverNull makes JSON spell an empty list as [].
func neverNull(list []string) []string { return append([]string{}, list...) }

// WriteNodes writes nodes.csv.
func WriteNodes(d Dest, r *record.Result) error {
	return writeTable(d, nodeColumns(r.NodeResources), r.Nodes)
}

func nodeColumns(resources []record.NodeResource) []column[record.Node] {
	type row = record.Node
	columns := []column[row]{
		text("name", "The node's name.", func(n row) string { return n.Name }),
		text("pool", "The pool or trace that the node came from.", func(n row) string { return n.Pool }),
		text("zone", "The node's zone, if any.", func(n row) string { return n.Zone }),
		number("in_use_hours", "How long the node was in use.", func(n row) float64 { return n.Hours }),
	}
	for i, resource := range resources {
		name := func(figure string) string {
			if resource.Unit != "" {
				figure += "_" + resource.Unit
			}
			return resource.Name + "_" + figure
		}
		columns = append(columns,
			integer(name("capacity"), "The allocatable amount.", func(n row) int64 { return n.Use[i].Capacity }),
			integer(name("peak"), "The most that was requested at once.", func(n row) int64 { return n.Use[i].Peak }),
			number(name("mean"), "The amount requested, as a mean over time.", func(n row) float64 { return n.Use[i].Mean }),
		)
	}
	return append(columns,
		text("instance_type", "Its instance type, if it has one.", func(n row) string { return n.InstanceType }),
		number("price", "What it costs for an hour.", func(n row) float64 { return n.Price }),
		seconds("ordered_s", "When its bill began.", func(n row) micros { return toMicros(n.Ordered) }),
		seconds("ready_s", "When it joined the cluster.", func(n row) micros { return toMicros(n.Ready) }),
		seconds("removed_s", "When its bill ended.", func(n row) micros { return toMicros(n.Removed) }),
		text("kept_by", "The [last reason](autoscaling.md#why-is-this-node-still-here) why the autoscaler did not remove it. [Karpenter](autoscaling.md#consolidating) has its own.",
			func(n row) string { return string(n.KeptBy) }),
	)
}

// WriteCauses writes causes.csv.
func WriteCauses(d Dest, r *record.Result) error {
	return writeTable(d, causeColumns(), r.Causes)
}

func causeColumns() []column[record.CauseWait] {
	type row = record.CauseWait
	return []column[row]{
		text("flow", "The journey: `startup` is from submitted to running, "+
			"and `cleanup` from a Job's expiry until it is gone.",
			func(c row) string { return string(c.Flow) }),
		text("cause", "The [cause](metrics.md#stages-and-causes).",
			func(c row) string { return c.Cause.String() }),
		number("wait_s", "The wait for this cause, summed over the measured pods or Jobs.",
			func(c row) float64 { return toSixDecimals(c.WaitSeconds) }),
		number("share", "`wait_s` over the flow's total, from 0 to 1.", func(c row) float64 { return c.Share }),
		number("excess_s", "The part of `wait_s` that an idle cluster would not have had.",
			func(c row) float64 { return toSixDecimals(c.ExcessSeconds) }),
	}
}

// WriteTimeline writes timeline.csv.
func WriteTimeline(d Dest, r *record.Result) error {
	steps := make([]int, r.Timeline.Rows())
	for i := range steps {
		steps[i] = i
	}
	return writeTable(d, timelineColumns(&r.Timeline), steps)
}

func timelineColumns(t *record.Timeline) []column[int] {
	columns := []column[int]{
		seconds("time_s", "When the step begins.", func(i int) micros { return toMicros(time.Duration(i) * t.Step) }),
	}
	for _, s := range t.Series {
		// Series come from the run, so seriesDocs describes them.
		columns = append(columns, number(string(s.Name), "", func(i int) float64 { return s.Values[i] }))
	}
	return columns
}

// WriteJSON writes a summary.json.
func WriteJSON[V any](w io.Writer, value V) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false) // a goal reads better with its < as it is
	return enc.Encode(value)
}
