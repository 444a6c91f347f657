package scenario

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var queueRules = []schema.Rule{schema.Decoder(decodeQuota), schema.Check(checkQueue), schema.Check(checkAdmission)}

// Admission says how Jobs are held back until they may have pods.
type Admission struct {
	Policy      AdmissionPolicy `key:"policy" default:"kueue" doc:"What lets Jobs in: kueue, fcfs, easy, sjf, drf, a plugin's name, or none. Without this table: kueue where there are queues, and else none."`
	FairSharing bool            `key:"fair_sharing" default:"false" doc:"kueue: order and preempt by each queue's share of what its cohort lends."`

	PodsReadyTimeout time.Duration `key:"pods_ready_timeout" default:"30m" doc:"kueue: evict a Job whose pods are not all ready this long after its admission, or after it lost one. 0s turns waitForPodsReady off."`
	BlockAdmission   bool          `key:"block_admission" default:"false" doc:"kueue: admit nothing while an admitted Job's pods are not all ready."`
	RequeueBackoff   time.Duration `key:"requeue_backoff" default:"1m" doc:"kueue: how long a Job waits after that timeout. It doubles each time, up to 1 hour or itself."`
	RequeueLimit     *int          `key:"requeue_limit" min:"0" doc:"kueue: how often a Job may come back after that timeout. Absent: always."`
	QPS              float64       `key:"qps" default:"300" above:"0" min:"1e-9" doc:"kueue: its API requests a second."`
	Burst            int           `key:"burst" default:"500" min:"1" doc:"kueue: the size of that token bucket."`
}

// AdmissionPolicy is one of the two below, or the name of a plugin.
type AdmissionPolicy string

// The policies that are not plugins.
const (
	NoAdmission AdmissionPolicy = "none"
	Kueue       AdmissionPolicy = "kueue"
)

// IsPlugin reports whether the policy is the name of a plugin.
func (p AdmissionPolicy) IsPlugin() bool { return p != NoAdmission && p != Kueue }

// AdmissionPolicy returns the policy that the scenario's own tables ask for. Imported queues can turn on Kueue too.
func (s *Scenario) AdmissionPolicy() AdmissionPolicy {
	switch {
	case s.Admission != nil:
		return s.Admission.Policy
	case len(s.Queues) > 0:
		return Kueue
	}
	return NoAdmission
}

// Queue is a ClusterQueue of one flavor.
type Queue struct {
	Name           string     `key:"*"`
	Quota          Quota      `key:"quota" doc:"What its admitted Jobs may request together, such as { cpu = 100, gpu = 8 }. A resource with no quota is not counted."`
	Cohort         string     `key:"cohort" doc:"kueue: queues that name the same cohort lend each other the quota that they do not use."`
	BorrowingLimit Quota      `key:"borrowing_limit" doc:"kueue: the most that it borrows. Absent: no limit."`
	LendingLimit   Quota      `key:"lending_limit" doc:"kueue: the most that it lends. Absent: all of its quota."`
	Weight         float64    `key:"weight" default:"1" min:"0" max:"1000000" doc:"drf, and kueue with fair sharing: its claim, relative to those of the other queues."`
	Order          QueueOrder `key:"order" default:"best-effort" enum:"best-effort,strict" alias:"BestEffortFIFO=best-effort,StrictFIFO=strict" doc:"kueue: whether a Job that does not fit blocks those behind it, as it does under strict."`
	PreemptWithin  Victims    `key:"preempt_within" default:"never" enum:"never,lower-priority,lower-or-newer-equal-priority" alias:"Never=never,LowerPriority=lower-priority,LowerOrNewerEqualPriority=lower-or-newer-equal-priority" doc:"kueue: which of its own Jobs a waiting Job may evict."`
	Reclaim        Victims    `key:"reclaim" default:"never" enum:"never,lower-priority,any" alias:"Never=never,LowerPriority=lower-priority,Any=any" doc:"kueue: which Jobs of queues that borrow it may evict."`
}

// Quota holds amounts by the name of their resource: cpu and gpu in thousandths, and memory in bytes.
type Quota map[string]int64

// QueueOrder is Kueue's queueingStrategy.
type QueueOrder string

// The orders.
const (
	BestEffort QueueOrder = "best-effort"
	Strict     QueueOrder = "strict"
)

// Victims says which Jobs a preemption may evict.
type Victims string

// The choices of victims.
const (
	NoVictims                 Victims = "never"
	LowerPriority             Victims = "lower-priority"
	LowerOrNewerEqualPriority Victims = "lower-or-newer-equal-priority"
	AnyPriority               Victims = "any"
)

func decodeQuota(at schema.Cursor) Quota {
	if at.Node.Kind != tree.Table {
		at.Want("a table of amounts, such as { cpu = 100, gpu = 8 }")
		return nil
	}
	quota := Quota{}
	for _, name := range at.Node.Keys() {
		switch name {
		case "cpu", "gpu":
			quota[name] = decodeMilli(at.At(name))
		case "memory":
			quota[name] = int64(decodeBytes(at.At(name)))
		default:
			checkSyntax(at.At(name), "resource name", name, content.IsLabelKey)
			quota[name] = int64(decodeAmount(at.At(name)))
		}
	}
	return quota
}

func checkAdmission(a *Admission, at schema.Cursor) {
	if a.BlockAdmission && a.PodsReadyTimeout == 0 {
		at.At("block_admission").Errorf(`needs a pods_ready_timeout above "0s"`)
	}
}

func checkQueue(q *Queue, at schema.Cursor) {
	checkLabelValue(at, q.Name)
	checkQuotaLimit(q, q.BorrowingLimit, at.At("borrowing_limit"))
	checkQuotaLimit(q, q.LendingLimit, at.At("lending_limit"))
	for _, name := range slices.Sorted(maps.Keys(q.LendingLimit)) {
		if quota, counted := q.Quota[name]; counted && q.LendingLimit[name] > quota {
			at.At("lending_limit", name).Errorf("must not be above the queue's quota of %s", name)
		}
	}
	if q.Cohort == "" && q.Reclaim != NoVictims {
		at.At("reclaim").Warnf("has no effect without a cohort")
	}
}

func checkQuotaLimit(q *Queue, limit Quota, at schema.Cursor) {
	if len(limit) > 0 && q.Cohort == "" {
		at.Errorf(`needs a cohort, such as cohort = "all"`)
	}
	counted := slices.Sorted(maps.Keys(q.Quota))
	for _, name := range slices.Sorted(maps.Keys(limit)) {
		if !slices.Contains(counted, name) {
			at.At(name).Errorf("the queue has no quota of %s%s", name, input.Choices(name, counted))
		}
	}
}
