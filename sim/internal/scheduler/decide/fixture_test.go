package decide_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/scenario"
)

// fixture is a Cache with one profile of built-in plugins, over nodes of 4 CPUs.
type fixture struct {
	*decide.Cache
	t       *testing.T
	decider *decide.Decider
	// plain has no constraints. spread may not be skewed over the zones. cached has an image that node 0 has.
	plain, spread, cached *cluster.Template
	classes               map[classKey]*cluster.Class
	// asked counts the nodes that NodeResourcesFit has filtered.
	asked int
}

type classKey struct {
	template *cluster.Template
	cpus     int64
}

// newFixture makes a node for each letter, which is its zone. A capital letter makes it absent.
func newFixture(t *testing.T, zones string) *fixture {
	t.Helper()
	const image = "big:1"
	var nodes []cluster.Node
	for _, letter := range strings.Split(zones, "") {
		zone := strings.ToLower(letter)
		node := cluster.Node{
			Zone:        zone,
			Labels:      map[string]string{corev1.LabelTopologyZone: zone},
			Allocatable: cluster.Amounts{4000, 1 << 30, 110, 2 * cluster.WholeGPU},
		}
		if letter != zone {
			node.Initial = cluster.Absent
		}
		nodes = append(nodes, node)
	}
	nodes[0].Images = map[string]int64{image: 2000 << 20}

	app := map[string]string{"app": "web"}
	f := &fixture{t: t, classes: map[classKey]*cluster.Class{}}
	f.plain = &cluster.Template{ID: 0, Spec: &corev1.PodSpec{}}
	f.spread = &cluster.Template{ID: 1, Labels: app, Spec: &corev1.PodSpec{
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{
			TopologyKey:       corev1.LabelTopologyZone,
			MaxSkew:           1,
			WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector:     &metav1.LabelSelector{MatchLabels: app},
		}},
	}}
	f.cached = &cluster.Template{ID: 2, Spec: &corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}

	nodeState := cluster.NewState(cluster.NewResources(), nodes)
	build := func(name string) plugins.Plugin {
		env := plugins.Env{
			View:      &nodeState.View,
			Strategy:  scenario.Spreadout,
			Templates: []*cluster.Template{f.plain, f.spread, f.cached},
		}
		plugin, err := builtin.Registry()[name](env)
		if err != nil {
			t.Fatal(err)
		}
		return plugin
	}
	fit, spread := build("NodeResourcesFit"), build("PodTopologySpread")
	p := profile.Profile{
		Filters:  []profile.Filter{{Filter: countingFilter{fit.Filter, &f.asked}}, {Filter: spread.Filter}},
		Scorers:  []profile.Scorer{{Scorer: fit.Scorer, Weight: 1}, {Scorer: build("ImageLocality").Scorer, Weight: 1}},
		Trackers: []plugins.Tracker{spread.Tracker},
	}
	f.Cache = decide.NewCache(nodeState, []profile.Profile{p}, decide.Config{Percentage: 100, Ties: scenario.TiesRandom}, true)
	f.decider = f.DeciderFor(&f.pod(f.plain, 1).Pod)
	return f
}

// countingFilter counts the nodes that a cacheable filter is asked about.
type countingFilter struct {
	inner plugins.Filter
	asked *int
}

func (c countingFilter) Reasons() []plugins.Reason              { return c.inner.Reasons() }
func (countingFilter) FilterInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (c countingFilter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	*c.asked += len(nodes)
	c.inner.Filter(pod, nodes, verdicts)
}

// pod returns a new pod that has no node.
func (f *fixture) pod(template *cluster.Template, cpus int64) *decide.PodInfo {
	key := classKey{template, cpus}
	if f.classes[key] == nil {
		f.classes[key] = &cluster.Class{
			Template: template,
			Requests: cluster.Amounts{1000 * cpus, 0, 1, 0},
			Scored:   cluster.Compute{CPU: 1000 * cpus},
		}
	}
	return &decide.PodInfo{Pod: plugins.Pod{Class: f.classes[key]}, Node: cluster.NoNode, Nominated: cluster.NoNode}
}

// run returns a new pod that is on a node.
func (f *fixture) run(template *cluster.Template, cpus int64, node cluster.NodeID) *decide.PodInfo {
	p := f.pod(template, cpus)
	f.AddPod(p, node, 0, 0)
	return p
}

func (f *fixture) setStatus(node cluster.NodeID, status cluster.NodeStatus) {
	f.SetStatus(node, status)
	f.NodeChanged(node)
	f.NodeSetChanged(node)
}

// wantFeasible checks where a pod fits in a trial.
func (f *fixture) wantFeasible(trial *decide.Trial, p *decide.PodInfo, want ...cluster.NodeID) {
	f.t.Helper()
	var fitting []cluster.NodeID
	for node := range cluster.NodeID(len(f.Nodes())) {
		if trial.Fits(f.decider, p, node) {
			fitting = append(fitting, node)
		}
	}
	if !slices.Equal(fitting, want) {
		f.t.Errorf("the pod fits %v, want %v", fitting, want)
	}
}

// wantFeasibleNow is wantFeasible of the cache as it is.
func (f *fixture) wantFeasibleNow(p *decide.PodInfo, want ...cluster.NodeID) {
	f.t.Helper()
	trial := f.BeginTrial()
	defer trial.Undo()
	f.wantFeasible(trial, p, want...)
}
