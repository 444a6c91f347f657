package scenario

import (
	"strconv"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
)

// Scheduler configures the scheduler. Scores is nil when the strategy decides
// the scores, and empty for no scoring. Beside a KubeSchedulerConfiguration, an absent
// Strategy, QPS, Burst or PercentageOfNodesToScore stays zero, for the file to supply.
type Scheduler struct {
	Model                    Model          `key:"model" default:"v1.37" enum:"v1.37,v1.1" doc:"The version of kube-scheduler: the current one, or that of late 2015."`
	Strategy                 Strategy       `key:"strategy" examples:"spreadout,binpack" alias:"spradout=spreadout" doc:"spreadout prefers the emptiest nodes, and binpack the fullest. The name of a scoring plugin, such as fgd, makes that the only score. Default: as config has it, or spreadout."`
	QPS                      float64        `key:"qps" above:"0" min:"1e-9" doc:"API requests a second, shared by bindings and status patches. Default: as config has it, or 50."`
	Burst                    int            `key:"burst" min:"1" doc:"The size of that token bucket. Default: as config has it, or 100."`
	PercentageOfNodesToScore *int           `key:"percentage_of_nodes_to_score" min:"0" max:"100" doc:"The search stops when this share of the nodes is found feasible. 0 adapts to the cluster's size. Default: as config has it, or 0."`
	Ties                     Ties           `key:"ties" default:"random" enum:"random,fixed,v1.37" doc:"Choose among the best nodes at random (as up to v1.34), by one random order drawn for the run, or by the heap order of v1.37."`
	Scores                   map[string]int `key:"scores" min:"0" max:"1000000" doc:"Weights by plugin name, replacing the strategy's. An empty table means no scoring."`
	Plugins                  []string       `key:"plugins" doc:"Plugins to run beside the usual ones. One that scores has weight 1, unless scores gives it another."`
	DecisionTime             DecisionTime   `key:"decision_time"`
	Config                   Path           `key:"config" doc:"A KubeSchedulerConfiguration, or for v1.1 a Policy file. Keys given here win over it."`
	Ignore                   []string       `key:"ignore" doc:"Plugins and extenders in that file to run without."`

	BindQPS   float64       `key:"bind_qps" min:"0" doc:"v1.1: decisions a second that the bind limiter allows. 0 means no limiter. Default: 50."`
	BindBurst int           `key:"bind_burst" min:"1" doc:"v1.1: the size of that token bucket. Default: 100."`
	Assume    bool          `key:"assume" doc:"v1.1: count a bound pod on its node before the watch shows it. Default: true."`
	AssumeTTL time.Duration `key:"assume_ttl" doc:"v1.1: for how long. Default: 30s."`
	Cache     bool          `key:"cache" doc:"v1.1: keep totals by node, instead of recounting every placed pod in each decision. Default: true."`
}

// The limits of the scheduler's API client, where nothing sets them.
const (
	DefaultQPS   = 50
	DefaultBurst = 100
)

// Model is a version of kube-scheduler.
type Model string

// The models.
const (
	ModelCurrent Model = "v1.37"
	ModelLegacy  Model = "v1.1"
)

// Strategy names a scoring profile.
type Strategy string

// The strategies.
const (
	Spreadout Strategy = "spreadout"
	Binpack   Strategy = "binpack"
)

// Plugin returns the name of the scoring plugin that the strategy stands for, if it is none of the above.
func (s Strategy) Plugin() (name string, ok bool) {
	return string(s), s != "" && s != Spreadout && s != Binpack
}

// Ties says how to choose among the best nodes.
type Ties string

// The ways to break a tie.
const (
	TiesRandom Ties = "random"
	TiesHeap   Ties = "v1.37"
	TiesFixed  Ties = "fixed"
)

// DecisionTime is the scheduler's own time for one decision.
type DecisionTime struct {
	Base    time.Duration `key:"base" default:"300us" doc:"The scheduler's own time for any decision."`
	PerNode time.Duration `key:"per_node" default:"2us" doc:"Added for each node that it examines. At most 1h."`
	PerPod  time.Duration `key:"per_pod" default:"18us" doc:"v1.1 with cache = false: added for each placed pod. At most 1s."`
}

var schedulerRules = []schema.Rule{schema.Check(checkDecisionTime), schema.Defaults[Scheduler](schedulerDefaults)}

// legacyKeys are the keys that only the v1.1 model has.
var legacyKeys = []struct{ name, byDefault string }{
	{"bind_qps", "50"},
	{"bind_burst", "100"},
	{"assume", "true"},
	{"assume_ttl", "30s"},
	{"cache", "true"},
}

func schedulerDefaults(at schema.Cursor) {
	isLegacy := at.Is("model", string(ModelLegacy))
	// Filled in beside a configuration file, these would win over it when the written scenario is run.
	if !at.Has("config") || isLegacy {
		at.Default("strategy", string(Spreadout))
		at.Default("qps", strconv.Itoa(DefaultQPS))
		at.Default("burst", strconv.Itoa(DefaultBurst))
		at.Default("percentage_of_nodes_to_score", "0")
	}
	if isLegacy {
		for _, key := range legacyKeys {
			at.Default(key.name, key.byDefault)
		}
	}
}

// checkModel names what the scenario asks of a scheduler that does not have it.
func checkModel(s *Scenario, at schema.Cursor) {
	scheduler := at.At("scheduler")
	if len(s.Scheduler.Ignore) > 0 && s.Scheduler.Config == "" {
		scheduler.At("ignore").Warnf("has no effect without scheduler.config")
	}
	if s.Scheduler.Model == ModelLegacy {
		checkLegacyModel(s, at)
		return
	}
	for _, key := range legacyKeys {
		if scheduler.Has(key.name) {
			scheduler.At(key.name).Warnf(`has no effect unless model = "v1.1"`)
		}
	}
}

func checkLegacyModel(s *Scenario, at schema.Cursor) {
	const lacks = "has no effect, since the v1.1 scheduler has no "
	if *s.Scheduler.PercentageOfNodesToScore%100 != 0 {
		at.At("scheduler", "percentage_of_nodes_to_score").Warnf(lacks + "sampling")
	}
	for _, pool := range s.Nodes {
		if len(pool.Taints) > 0 {
			at.At("nodes", pool.Name, "taints").Warnf(lacks + "taints")
		}
	}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		here := at.At("workloads", w.Name)
		if len(w.Volumes) > 0 {
			here.At("volumes").Errorf(`the v1.1 scheduler cannot place local volumes; remove them, or use model = "v1.37"`)
		}
		if w.Gang {
			here.At("gang").Errorf(`the v1.1 scheduler has no permit step; remove it, or use model = "v1.37"`)
		}
		if w.Priority != 0 {
			here.At("priority").Warnf(lacks + "priorities")
		}
		if len(w.Spec.TopologySpreadConstraints)+len(w.Spec.SchedulingGates) > 0 {
			here.At("spec").Warnf("topologySpreadConstraints and schedulingGates have no effect on the v1.1 scheduler")
		}
		if w.Spec.Affinity != nil {
			here.At("spec", "affinity").Warnf(lacks + "affinity")
		}
	}
}

func checkDecisionTime(t *DecisionTime, at schema.Cursor) {
	// An hour for each of maxNodes nodes still fits in a time.Duration.
	if t.PerNode > time.Hour {
		at.At("per_node").Errorf("must be at most 1h, not %v", t.PerNode)
	}
	if t.PerPod > time.Second {
		at.At("per_pod").Errorf("must be at most 1s, not %v", t.PerPod)
	}
}
