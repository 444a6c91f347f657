package scenario

import "github.com/ksim/ksim/internal/input/schema"

// DurationPer says what has a duration of its own.
type DurationPer string

// PerJob gives all of a Job's pods one draw.
const PerJob DurationPer = "job"

// OnMemberLoss says what a Job does when it loses a pod.
type OnMemberLoss string

// RestartAll stops the Job's other pods, and starts them all again.
const RestartAll OnMemberLoss = "restart"

// checkWholeJob checks the keys that treat a Job's pods as one piece of work.
func checkWholeJob(w *Workload, at schema.Cursor) {
	if !w.Kind.MakesJobs() {
		return
	}
	for _, key := range []string{"duration_per", "checkpoint_every", "estimate"} {
		if at.Has(key) && w.Duration == nil {
			at.At(key).Warnf("has no effect without a duration")
		}
	}
	isDrawn := w.Duration != nil && w.Duration.Quantile(0.001) != w.Duration.Quantile(0.999)
	if w.Gang && w.Parallelism > 1 && isDrawn && w.DurationPer == "" {
		at.At("duration").Warnf(`is drawn for each pod, so a Job lasts as long as the longest of %d draws; `+
			`set duration_per = "job" for one draw, or "pod" to keep this`, w.Parallelism)
	}
}
