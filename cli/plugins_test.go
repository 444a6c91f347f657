package cli_test

import (
	"os"

	"github.com/ksim/ksim/cli"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// quota allows so many pods in the whole cluster, and prefers the last node. It declares nothing,
// and a cached verdict would be wrong: a node's changes when another node takes a pod.
type quota struct {
	placed int
	args   struct {
		Pods int `key:"pods" default:"3" min:"0"`
	}
}

func (q *quota) Track(_ *plugins.Pod, _ cluster.NodeID, delta int) { q.placed += delta }

func (*quota) Reasons() []plugins.Reason {
	return []plugins.Reason{{Text: "node(s) were over the quota"}}
}

func (q *quota) Filter(_ *plugins.Pod, _ []cluster.NodeID, verdicts []plugins.Verdict) {
	for i := range verdicts {
		if q.placed >= q.args.Pods {
			verdicts[i] = plugins.Because(0)
		}
	}
}

func (*quota) Score(_ *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, node := range nodes {
		scores[i] = int64(node)
	}
}

// mainWithQuota is a user's program, which adds the plugin under the name in $PLUGIN.
func mainWithQuota() {
	os.Exit(cli.Main(os.Args[1:], plugins.Registry{os.Getenv("PLUGIN"): func(env plugins.Env) (plugins.Plugin, error) {
		q := &quota{}
		return plugins.Plugin{Filter: q, Scorer: q, Tracker: q}, env.Decode(&q.args)
	}}))
}

// widest ranks all pods alike. Its metric is its argument times the most CPUs that a pod asked for, and at 13 it panics.
type widest struct {
	cost *float64
	args struct {
		Factor int64 `key:"factor" default:"1"`
	}
}

func (w *widest) Rank(pod plugins.PodInfo) int64 {
	if w.args.Factor == 13 {
		panic("unlucky")
	}
	*w.cost = max(*w.cost, float64(w.args.Factor*pod.Requests[cluster.CPU]/1000))
	return 0
}

// mainWithMetric adds a metric that has the name of a built-in one, and the opposite direction.
func mainWithMetric() {
	os.Exit(cli.Main(os.Args[1:], plugins.Registry{"Widest": func(env plugins.Env) (plugins.Plugin, error) {
		w := &widest{cost: env.Metric("cost", record.Higher)}
		return plugins.Plugin{Ranker: w}, env.Decode(&w.args)
	}}))
}
