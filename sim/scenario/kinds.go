package scenario

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/internal/cron"
)

var kindRules = []schema.Rule{schema.Decoder(decodePortion), schema.Check(checkBudget)}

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

// kindKey is a key that only some kinds have. Its default is empty if it has none.
type kindKey struct {
	key, value string
	kinds      []Kind
}

func kindKeys() []kindKey {
	jobs, cronJob := []Kind{KindJob, KindCronJob}, []Kind{KindCronJob}
	topology, others := []Kind{KindTopology}, []Kind{KindPod, KindJob, KindCronJob, KindDeployment, KindStatefulSet, KindDaemonSet}
	return []kindKey{
		{"cpu", "", others}, {"memory", "", others}, {"duration", "", others}, {"volumes", "", others},
		{"components", "", topology}, {"packing", "", topology}, {"containers", "", topology}, {"padding_pct", "", topology},
		{"container_limit", "", topology}, {"plan", "", topology}, {"rollback", "false", topology}, {"rollback_after", "5m", topology},
		{"count", "", []Kind{KindPod, KindJob, KindCronJob, KindDeployment, KindStatefulSet}},
		{"arrival", "", []Kind{KindPod, KindJob}},
		{"failure_rate", "0", []Kind{KindPod, KindJob, KindCronJob}},
		{"completions", "", jobs}, {"parallelism", "1", jobs}, {"backoff_limit", "6", jobs}, {"active_deadline", "", jobs}, {"ttl", "", jobs},
		{"schedule", "", cronJob}, {"concurrency", "allow", cronJob},
		{"successful_jobs_history_limit", "3", cronJob}, {"failed_jobs_history_limit", "1", cronJob},
		{"max_surge", `"25%"`, []Kind{KindDeployment}},
		{"max_unavailable", `"25%"`, []Kind{KindDeployment}}, {"max_unavailable", "1", []Kind{KindStatefulSet, KindDaemonSet}},
		{"pod_management", "ordered", []Kind{KindStatefulSet}},
	}
}

func workloadDefaults(at schema.Cursor) {
	if at.Is("kind", string(KindTopology)) {
		topologyDefaults(at)
	} else if !at.Has("arrival") && !at.Is("kind", string(KindCronJob)) && !at.Is("kind", string(KindDaemonSet)) {
		at.Default("count", "1")
	}
	at.Default("kind", string(KindPod))
	if gang := at.At("gang"); gang.Node != nil && gang.Node.Kind == tree.Bool && gang.Node.Text == "true" {
		if at.Default("gang_timeout", "60s"); at.Is("kind", string(KindStatefulSet)) {
			at.Default("pod_management", "parallel")
		}
	}
	for _, k := range kindKeys() {
		if k.value != "" && slices.ContainsFunc(k.kinds, func(kind Kind) bool { return at.Is("kind", string(kind)) }) {
			at.Default(k.key, k.value)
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
	if w.Kind == KindCronJob && w.Schedule == "" {
		at.At("schedule").Errorf(`is required for a cronjob, such as "0 2 * * *"`)
	} else if _, err := cron.Parse(w.Schedule); w.Schedule != "" && err != nil {
		at.At("schedule").Errorf("%v", err)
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

// Ordered starts each pod once those before it run.
const Ordered PodManagement = "ordered"

// Portion is a number of pods, or a percentage of them.
type Portion struct {
	value   int
	percent bool
}

// Of returns the portion of a total, rounded up or down.
func (p Portion) Of(total int, roundUp bool) int {
	switch {
	case !p.percent:
		return p.value
	case roundUp:
		return (total*p.value + 99) / 100
	}
	return total * p.value / 100
}

func (p Portion) isZero() bool { return p.value == 0 }

func decodePortion(at schema.Cursor) (p Portion) {
	most := math.MaxInt32
	if at.Node.Kind == tree.String {
		digits, percent := strings.CutSuffix(at.Node.Text, "%")
		value, err := strconv.Atoi(digits)
		if p, most = (Portion{value, true}), 100; err != nil || !percent {
			p.value = -1
		}
	} else if !at.Bind(&p.value) {
		return p
	}
	if p.value < 0 || p.value > most {
		at.Want(`a number of pods, or a percentage up to "100%"`)
	}
	return p
}

// DisruptionBudget limits how many of a workload's pods a drain may take at once.
type DisruptionBudget struct {
	MinAvailable   *Portion `key:"min_available" doc:"The pods that must stay running."`
	MaxUnavailable *Portion `key:"max_unavailable" doc:"Or else, the pods that may be down."`
}

// MustStay returns how many of the expected pods must be running.
func (b *DisruptionBudget) MustStay(expected int) int {
	if b.MinAvailable != nil {
		return b.MinAvailable.Of(expected, true)
	}
	return expected - b.MaxUnavailable.Of(expected, true)
}

func checkBudget(b *DisruptionBudget, at schema.Cursor) {
	if (b.MinAvailable == nil) == (b.MaxUnavailable == nil) {
		at.Errorf("must have exactly one of min_available and max_unavailable")
	}
}
