package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// TroubledSets lists the sets that had replicas down or missing, the worst first.
func TroubledSets(r *record.Result) []record.Availability {
	sets := slices.DeleteFunc(slices.Clone(r.Availability), func(a record.Availability) bool {
		return !wasDown(a) && a.Missing == 0
	})
	slices.SortStableFunc(sets, func(a, b record.Availability) int {
		return cmp.Or(
			cmp.Compare(b.OutageSeconds, a.OutageSeconds),
			cmp.Compare(b.Missing, a.Missing),
			cmp.Compare(b.UnavailableReplicaSeconds, a.UnavailableReplicaSeconds),
		)
	})
	return sets
}

// SetName names a set as a user would. The copies of a workload have names of their own.
func SetName(a record.Availability) string {
	if strings.Contains(a.Workload, "/") {
		return a.Workload
	}
	return a.Name
}

func wasDown(a record.Availability) bool { return a.MinPct < 100 }

func (r *run) describeReplicas() {
	if len(r.Availability) == 0 {
		return
	}
	wanted := 0.0
	for _, a := range r.Availability {
		wanted += float64(a.Wanted)
	}
	text := fmt.Sprintf("%s of %s serve at the end", format.Count(wanted-r.number("replicas_missing")), format.Count(wanted))
	if slices.ContainsFunc(r.Availability, wasDown) {
		text += fmt.Sprintf("; %s of a set served at worst, and %s replica-seconds were lost",
			format.Percent(r.number("available_min_pct")/100), format.Number(r.number("unavailable_replica_s")))
	}
	r.line("Replicas", text)

	var drains []string
	if took, ended := r.Metrics.Get("upgrade_s").Number(); ended {
		drains = append(drains, "the upgrade took "+format.Seconds(took))
	}
	if blocked := r.number("drains_blocked"); blocked > 0 {
		drains = append(drains, "blocked on "+format.Plural(blocked, "node"))
	}
	r.line("Drains", strings.Join(drains, ", "))
}

// availabilityAnswer names the workloads that were down. It is empty if none was.
func (r *run) availabilityAnswer() string {
	const most = 3
	sets := TroubledSets(r.Result)
	if len(sets) == 0 {
		return ""
	}
	text := "Replicas were missing."
	if r.number("outage_s") > 0 {
		text = "There was an outage."
	} else if slices.ContainsFunc(sets, wasDown) {
		text = "Replicas were down."
	}
	for _, a := range sets[:min(most, len(sets))] {
		text += " " + describeLoss(a)
	}
	if more := len(sets) - most; more > 0 {
		text += fmt.Sprintf(" The availability table has %s that fell short.", format.Plural(more, "more set"))
	}
	return text
}

func describeLoss(a record.Availability) string {
	var parts []string
	switch {
	case a.OutageSeconds > 0:
		parts = append(parts, "had no replica serving for "+format.Seconds(a.OutageSeconds))
	case wasDown(a):
		parts = append(parts, "fell to "+format.Percent(a.MinPct/100)+" of its replicas")
	}
	switch {
	case a.Missing > 0:
		parts = append(parts,
			fmt.Sprintf("lacks %s of %s at the end", format.Count(float64(a.Missing)), format.Count(float64(a.Wanted))))
	case a.RecoveryMaxSeconds > a.OutageSeconds:
		parts = append(parts, "took up to "+format.Seconds(a.RecoveryMaxSeconds)+" to recover")
	}
	return SetName(a) + " " + strings.Join(parts, ", and ") + "."
}
