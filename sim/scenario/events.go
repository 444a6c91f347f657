package scenario

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/sim/internal/targets"
)

var eventRules = []schema.Rule{schema.Check(checkEvent), schema.Decoder(decodeOffset)}

// Event is something that happens to the cluster. The fields that its Action does not use are zero.
type Event struct {
	At       time.Duration        `key:"at" required:"" doc:"When it happens."`
	Do       Action               `key:"do" required:"" enum:"fail_node,drain,cordon,add_nodes,scale,rollout,delete,set_ttl,recreate,clock_skew,api_errors,api_latency,expand,fail_disk,update,restart,kill,upgrade,remove_nodes,suspend,resume,stockout,interrupt" doc:"What happens."`
	For      *time.Duration       `key:"for" above:"0" doc:"When it ends by itself. Absent: never."`
	Node     string               `key:"node" doc:"The target, by its name."`
	Pool     string               `key:"pool" doc:"The target: every node of a pool."`
	Zone     string               `key:"zone" doc:"The target: every node of a zone."`
	Workload string               `key:"workload" doc:"The target: everything of a workload that exists then. An imported controller is NAMESPACE/NAME."`
	Name     string               `key:"name" doc:"delete, recreate, set_ttl: only the pod or Job with this name."`
	Count    int                  `key:"count" min:"0" max:"1000000" doc:"add_nodes: how many to add. remove_nodes: only that many, from the last. interrupt: only that many. scale: the new number of replicas."`
	TTL      time.Duration        `key:"ttl" doc:"set_ttl: the new TTL."`
	Skew     Offset               `key:"skew" doc:"clock_skew: how far ahead Jobs' finish times are stamped. It may be negative."`
	Rate     float64              `key:"rate" min:"0" max:"1" doc:"api_errors: the share of calls that fail."`
	Verb     Verb                 `key:"verb" enum:"get,create,update,patch,delete" alias:"GET=get,CREATE=create,UPDATE=update,PATCH=patch,DELETE=delete" doc:"api_errors: only calls with this verb."`
	Resource APIResource          `key:"resource" enum:"pods,jobs,cronjobs,deployments,replicasets,statefulsets,daemonsets,persistentvolumeclaims,persistentvolumes,volumeattachments,csistoragecapacities,nodes,events" alias:"pod=pods,job=jobs,claims=persistentvolumeclaims" doc:"api_errors: only calls on this resource."`
	Latency  *Dist[time.Duration] `key:"latency" doc:"api_latency: replaces api.latency."`
	Size     Bytes                `key:"size" above:"0" doc:"expand: the claims' new size."`
	Group    string               `key:"group" doc:"fail_disk: the disk group. Absent: all of them."`

	CPU    *MilliCPU      `key:"cpu" doc:"rollout: the cores that each new pod's first container requests."`
	Memory *Bytes         `key:"memory" doc:"rollout: the memory that it requests."`
	Spec   corev1.PodSpec `key:"spec" doc:"rollout: fields of the pods' spec to replace. Containers are matched by name."`

	MaxUnavailable *Portion       `key:"max_unavailable" doc:"upgrade: the nodes that may be out at once, as a number or percentage. Default: 1."`
	MaxSurge       *Portion       `key:"max_surge" doc:"upgrade: the nodes to add while it lasts, which lets that many more be out. Default: 0."`
	RebootTime     *time.Duration `key:"reboot_time" doc:"upgrade: how long a drained node is down, and an added one takes to boot. Default: 2m."`
	DrainTimeout   *time.Duration `key:"drain_timeout" above:"0" doc:"upgrade: when a node's pods are deleted whatever their budgets say. Absent: never."`

	Failure      OrderFailure  `key:"failure" enum:"refuse,error,silent" doc:"stockout: the cloud refuses an order at once, reports an error after boot_time, or never delivers. Default: refuse."`
	Type         string        `key:"type" doc:"stockout, interrupt: only this instance type. A * stands for any text."`
	CapacityType CapacityType  `key:"capacity_type" enum:"on-demand,spot" doc:"stockout: only machines of this capacity type."`
	ListedAfter  time.Duration `key:"listed_after" doc:"stockout: when the cloud lists a silent machine. Default: at once."`

	Parallelism map[string]int    `key:"parallelism" min:"0" max:"10000" doc:"update: the new number of instances, by component."`
	Components  []ComponentUpdate `key:"components" doc:"update: the same, in the form that a workload has."`
	Rollback    *bool             `key:"rollback" doc:"update: replaces the workload's rollback."`
	Container   *int              `key:"container" min:"0" doc:"restart: only this container, or with 0 the master. Absent: all."`
}

// Action is what an Event does.
type Action string

// The actions.
const (
	FailNode    Action = "fail_node"
	Drain       Action = "drain"
	Cordon      Action = "cordon"
	AddNodes    Action = "add_nodes"
	Scale       Action = "scale"
	Rollout     Action = "rollout"
	Delete      Action = "delete"
	SetTTL      Action = "set_ttl"
	Recreate    Action = "recreate"
	ClockSkew   Action = "clock_skew"
	APIErrors   Action = "api_errors"
	APILatency  Action = "api_latency"
	Expand      Action = "expand"
	FailDisk    Action = "fail_disk"
	Update      Action = "update"
	Restart     Action = "restart"
	Kill        Action = "kill"
	Upgrade     Action = "upgrade"
	RemoveNodes Action = "remove_nodes"
	Suspend     Action = "suspend"
	Resume      Action = "resume"
	Stockout    Action = "stockout"
	Interrupt   Action = "interrupt"
)

// CapacityType says how a machine is bought.
type CapacityType string

// The capacity types.
const (
	OnDemand CapacityType = "on-demand"
	Spot     CapacityType = "spot"
)

// OrderFailure is how an order for nodes fails.
type OrderFailure string

// The failures, beside "refuse".
const (
	FailWithError OrderFailure = "error"
	FailSilently  OrderFailure = "silent"
)

// Verb is what an API call does.
type Verb string

// APIResource is what an API call acts on.
type APIResource string

// Offset is a duration that may be negative.
type Offset time.Duration

func decodeOffset(at schema.Cursor) Offset {
	const form = `a duration, such as "30s" or "-30s"`
	text, ok := at.Text(form)
	text, negative := strings.CutPrefix(text, "-")
	d, err := ParseDuration(text)
	if ok && err != nil {
		at.Want(form)
	}
	if negative {
		d = -d
	}
	return Offset(d)
}

// actionRule is the keys that an action takes beside at and do.
type actionRule struct {
	required, optional []string
}

func ruleFor(action Action) actionRule {
	onNodes := []string{"node", "pool", "zone", "for"}
	workload := []string{"workload"}
	return map[Action]actionRule{
		FailNode:    {optional: onNodes},
		Drain:       {optional: onNodes},
		Cordon:      {optional: onNodes},
		FailDisk:    {optional: append([]string{"group"}, onNodes...)},
		AddNodes:    {required: []string{"pool", "count"}},
		Scale:       {required: []string{"workload", "count"}},
		Rollout:     {required: workload, optional: []string{"cpu", "memory", "spec"}},
		Upgrade:     {optional: []string{"node", "pool", "zone", "max_unavailable", "max_surge", "reboot_time", "drain_timeout"}},
		RemoveNodes: {optional: []string{"node", "pool", "zone", "count"}},
		Suspend:     {required: workload, optional: []string{"for"}},
		Stockout:    {optional: []string{"pool", "zone", "type", "capacity_type", "for", "failure", "listed_after"}},
		Interrupt:   {optional: []string{"node", "pool", "zone", "type", "count"}},
		Resume:      {required: workload},
		Delete:      {required: workload, optional: []string{"name"}},
		Recreate:    {required: workload, optional: []string{"name"}},
		SetTTL:      {required: []string{"workload", "ttl"}, optional: []string{"name"}},
		ClockSkew:   {required: []string{"skew"}, optional: []string{"workload", "for"}},
		APIErrors:   {required: []string{"rate"}, optional: []string{"verb", "resource", "for"}},
		APILatency:  {required: []string{"latency"}, optional: []string{"for"}},
		Expand:      {required: []string{"workload", "size"}},
		Update:      {required: workload, optional: []string{"parallelism", "components", "rollback"}},
		Restart:     {required: workload, optional: []string{"container"}},
		Kill:        {required: workload},
	}[action]
}

func checkEvent(e *Event, at schema.Cursor) {
	switch e.Do {
	case Update:
		checkUpdate(e, at)
	case Rollout:
		checkRollout(e, at)
	case Upgrade:
		checkUpgrade(e, at)
	case Stockout:
		checkStockout(e, at)
	case Interrupt:
		checkInterrupt(e, at)
	case RemoveNodes:
		if at.Has("count") && e.Count == 0 {
			at.At("count").Errorf("must be at least 1; leave it out to remove every node of the target")
		}
	}
	rule := ruleFor(e.Do)
	keysFit := at.Variant("do", append([]string{"at"}, rule.required...), rule.optional...)
	if keysFit && e.Do != Interrupt && slices.Contains(rule.optional, "node") {
		checkNodeTarget(e, at)
	}
}

func checkNodeTarget(e *Event, at schema.Cursor) {
	given := 0
	for _, name := range []string{e.Node, e.Pool, e.Zone} {
		if name != "" {
			given++
		}
	}
	if given != 1 {
		at.Errorf("%s needs exactly one target: a node, a pool or a zone", e.Do)
	}
}

// checkEvents checks each event against the rest of the scenario. Nodes, which traces may add, are checked later.
func checkEvents(s *Scenario, events schema.Cursor) {
	nodes := 0
	for _, pool := range s.Nodes {
		nodes += pool.Count
	}
	for i := range s.Events {
		e := &s.Events[i]
		at := events.Item(i)
		if s.Until != nil && e.At >= *s.Until {
			at.At("at").Warnf("is not before until (%v), so the event never happens", *s.Until)
		}
		if e.Do == APIErrors && e.Rate == 1 && e.For == nil && s.Until == nil {
			at.At("rate").Errorf("with every call failing, retries never end; " +
				"give the event a for, or the scenario an until")
		}
		if e.Do == AddNodes {
			pool := findNamed(at.At("pool"), "pool", e.Pool, s.Nodes, func(p *NodePool) string { return p.Name })
			if pool != nil && pool.IsImported() {
				at.At("pool").Errorf("%q is a node group of the import; add nodes to a pool that has cpu and memory", e.Pool)
			}
			nodes += e.Count
			if nodes > maxNodes {
				at.At("count").Errorf("brings the cluster to %d nodes, and the most is %d", nodes, maxNodes)
			}
		}
		if e.Do == Stockout && e.Pool != "" {
			checkStockoutPool(s, e.Pool, at.At("pool"))
		}
		// An imported controller is checked once the import has been read.
		if isImported := s.Import != nil && strings.Contains(e.Workload, "/"); at.Has("workload") && !isImported {
			nameOf := func(w *Workload) string { return w.Name }
			isOwn := slices.ContainsFunc(s.Workloads, func(w Workload) bool { return w.Name == e.Workload })
			if s.Import != nil && !isOwn {
				at.At("workload").Errorf("there is no workload %q; write an imported controller as NAMESPACE/NAME", e.Workload)
				continue
			}
			w := findNamed(at.At("workload"), "workload", e.Workload, s.Workloads, nameOf)
			if w != nil {
				checkEventWorkload(e, w, at)
			}
		}
	}
}

func checkEventWorkload(e *Event, w *Workload, at schema.Cursor) {
	switch kinds := targets.Kinds(string(e.Do)); {
	case kinds != nil && !slices.Contains(kinds, string(w.Kind)):
		at.At("workload").Errorf("%q is of kind %s, and %s is for %s", w.Name, w.Kind, e.Do, list(kinds))
	case e.Do == Expand && len(w.Volumes) == 0:
		at.At("workload").Errorf("%q has no volumes to expand", w.Name)
	case at.Has("name") && !strings.HasPrefix(e.Name, w.Name+"-"):
		at.At("name").Errorf("%q cannot belong to %q, whose names begin like %q", e.Name, w.Name, w.Name+"-0")
	}
}

// findNamed returns the table with the given name, or reports that there is none.
func findNamed[T any](at schema.Cursor, what, name string, tables []T, nameOf func(*T) string) *T {
	var names []string
	for i := range tables {
		names = append(names, nameOf(&tables[i]))
		if names[i] == name {
			return &tables[i]
		}
	}
	at.Errorf("there is no %s %q%s", what, name, input.Choices(name, names))
	return nil
}
