package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/internal/cron"
)

// Kind says what a workload submits.
type Kind string

// The kinds of workload.
const (
	KindPod         Kind = "pod"
	KindJob         Kind = "job"
	KindCronJob     Kind = "cronjob"
	KindDeployment  Kind = "deployment"
	KindStatefulSet Kind = "statefulset"
	KindDaemonSet   Kind = "daemonset"
	KindTopology    Kind = "topology"
)

// MakesJobs reports whether the kind's pods belong to Jobs.
func (k Kind) MakesJobs() bool { return k == KindJob || k == KindCronJob }

// IsSet reports whether the kind keeps a set of replicas running.
func (k Kind) IsSet() bool { return k == KindDeployment || k == KindStatefulSet || k == KindDaemonSet }

// kindKey is a key that only some kinds have.
type kindKey struct {
	key string
	// byDefault is empty if the key has no default.
	byDefault string
	kinds     []Kind
}

func kindKeys() []kindKey {
	jobs := []Kind{KindJob, KindCronJob}
	cronJob := []Kind{KindCronJob}
	sets := []Kind{KindDeployment, KindStatefulSet, KindDaemonSet}
	topology := []Kind{KindTopology}
	notTopology := []Kind{KindPod, KindJob, KindCronJob, KindDeployment, KindStatefulSet, KindDaemonSet}
	return []kindKey{
		{"cpu", "", notTopology},
		{"memory", "", notTopology},
		{"duration", "", notTopology},
		{"volumes", "", notTopology},
		{"components", "", topology},
		{"packing", "", topology},
		{"containers", "", topology},
		{"padding_pct", "", topology},
		{"container_limit", "", topology},
		{"plan", "", topology},
		{"rollback", "false", topology},
		{"rollback_after", "5m", topology},
		{"count", "", []Kind{KindPod, KindJob, KindCronJob, KindDeployment, KindStatefulSet}},
		{"arrival", "", []Kind{KindPod, KindJob}},
		{"failure_rate", "0", []Kind{KindPod, KindJob, KindCronJob}},
		{"completions", "", jobs},
		{"parallelism", "1", jobs},
		{"backoff_limit", "6", jobs},
		{"active_deadline", "", jobs},
		{"ttl", "", jobs},
		{"indexed", "", jobs},
		{"suspend", "", jobs},
		{"queue", "", jobs},
		{"estimate", "", jobs},
		{"duration_per", "", jobs},
		{"on_member_loss", "", jobs},
		{"checkpoint_every", "", jobs},
		{"time_zone", "", cronJob},
		{"starting_deadline", "", cronJob},
		{"schedule", "", cronJob},
		{"concurrency", "allow", cronJob},
		{"successful_jobs_history_limit", "3", cronJob},
		{"failed_jobs_history_limit", "1", cronJob},
		{"max_surge", `"25%"`, []Kind{KindDeployment}},
		{"max_surge", "", []Kind{KindDaemonSet}},
		{"load", "", []Kind{KindDeployment, KindStatefulSet}},
		{"hpa", "", []Kind{KindDeployment, KindStatefulSet}},
		{"strategy", "", sets},
		{"min_ready", "", sets},
		{"partition", "", []Kind{KindStatefulSet}},
		{"claims_when_scaled", "", []Kind{KindStatefulSet}},
		{"claims_when_deleted", "", []Kind{KindStatefulSet}},
		{"max_unavailable", `"25%"`, []Kind{KindDeployment}},
		{"max_unavailable", "1", []Kind{KindStatefulSet, KindDaemonSet}},
		{"pod_management", "ordered", []Kind{KindStatefulSet}},
	}
}

func workloadDefaults(at schema.Cursor) {
	isKind := func(kind Kind) bool { return at.Is("kind", string(kind)) }
	if isKind(KindTopology) {
		topologyDefaults(at)
	} else if !at.Has("arrival") && !isKind(KindCronJob) && !isKind(KindDaemonSet) {
		at.Default("count", "1")
	}
	at.Default("kind", string(KindPod))
	if gang := at.At("gang").Node; gang != nil && gang.Kind == tree.Bool && gang.Text == "true" {
		at.Default("gang_timeout", "60s")
		if isKind(KindStatefulSet) {
			at.Default("pod_management", "parallel")
		}
	}
	for _, k := range kindKeys() {
		if k.byDefault != "" && slices.ContainsFunc(k.kinds, isKind) {
			at.Default(k.key, k.byDefault)
		}
	}
}

func checkKind(w *Workload, at schema.Cursor) {
	owners := map[string][]Kind{}
	for _, k := range kindKeys() {
		owners[k.key] = append(owners[k.key], k.kinds...)
	}
	for _, key := range at.Node.Keys() {
		if kinds := owners[key]; kinds != nil && !slices.Contains(kinds, w.Kind) {
			at.At(key).Errorf("does not apply to kind %q; it is for %s", w.Kind, list(kinds))
		}
	}
	if w.FailureRate > 0 && w.Duration == nil {
		at.At("failure_rate").Errorf("needs a duration, since a pod fails when that ends")
	}
	if w.Schedule != "" {
		if _, err := cron.Parse(w.Schedule); err != nil {
			at.At("schedule").Errorf("%v", err)
		}
	} else if w.Kind == KindCronJob {
		at.At("schedule").Errorf(`is required for a cronjob, such as "0 2 * * *"`)
	}
	if _, err := cron.Zone(w.TimeZone); err != nil {
		at.At("time_zone").Errorf("%v", err)
	}
	if w.StartingDeadline != nil && *w.StartingDeadline < time.Second {
		at.At("starting_deadline").Errorf("must be at least 1s, or no Job could be started in time")
	}
	if w.Indexed && w.Completions == nil {
		at.At("indexed").Errorf("needs completions, which is the number of indexes")
	}
	if w.Kind.IsSet() && w.MaxSurge.isZero() && w.MaxUnavailable.isZero() {
		at.At("max_unavailable").Errorf("must be above 0 unless max_surge is, or a rollout could never begin")
	}
}

func list[T ~string](words []T) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}

// checkEnds refuses work that would keep a run without until going for ever.
func checkEnds(w *Workload, at schema.Cursor) {
	switch {
	case w.Kind == KindCronJob && w.Count == nil:
		at.At("schedule").Errorf(`a cronjob creates Jobs for ever, so the scenario needs until, such as until = "7d"`)
	case w.Kind.IsSet() && w.Duration != nil:
		at.At("duration").Errorf("a %s replaces each pod that ends, for ever, so the scenario needs until", w.Kind)
	case w.Arrival == nil:
	case w.Count == nil:
		at.At("arrival").Errorf("would never end; give the workload a count, or the scenario an until")
	case w.Start.Seconds()+w.Arrival.seconds(*w.Count) > maxTime.Seconds():
		at.At("arrival").Errorf("would take more than 100 years to submit %d", *w.Count)
	}
}

// checkSpan checks a workload against the end of the run.
func checkSpan(w *Workload, until *time.Duration, at schema.Cursor) {
	if until == nil {
		checkEnds(w, at)
	} else if w.Start >= *until {
		at.At("start").Warnf("is not before until (%v), so the workload submits nothing", *until)
	}
	if w.Kind.IsSet() && w.Duration != nil && w.Duration.Mean() == 0 {
		at.At("duration").Errorf("must be above 0 for a %s, or it would replace pods without end", w.Kind)
	}
}

// Concurrency says what a CronJob does when its last Job has not finished.
type Concurrency string

// The policies, beside "allow".
const (
	Forbid  Concurrency = "forbid"
	Replace Concurrency = "replace"
)

// PodManagement says whether a StatefulSet's pods wait for each other.
type PodManagement string

// Ordered starts each pod once those before it are Ready.
const Ordered PodManagement = "ordered"
