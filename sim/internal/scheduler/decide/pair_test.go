package decide_test

import (
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/scenario"
)

// pair is the two schedulers, over the same random cluster.
type pair struct {
	naive
	fast      *decide.Decider
	state     *cluster.State
	random    *rand.Rand
	templates map[habits]*cluster.Template
	classes   []*cluster.Class
	podOf     map[*cluster.Class]*pod
}

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func (w *pair) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func newPair(t *rapid.T, nodes, classes int) *pair {
	seed := rapid.Uint64().Draw(t, "seed")
	w := &pair{random: rand.New(rand.NewPCG(seed, 0)), templates: map[habits]*cluster.Template{}, podOf: map[*cluster.Class]*pod{}}
	var described []cluster.Node
	for range nodes {
		described = append(described, w.addNode())
	}
	w.state = cluster.NewState(cluster.NewResources(), described)
	for range classes {
		w.addClass()
	}
	w.pack, w.percentage, w.ties = w.oneIn(2), oneOf(w.random, 0, 0, 1, 60, 100), engine.Key(seed).Stream()
	config := decide.Config{Profile: w.choosePlugins(t), Percentage: w.percentage, Ties: scenario.TiesRandom, Draws: engine.Key(seed)}
	if w.oneIn(2) {
		config.Ties, w.rank = scenario.TiesFixed, rand.New(&w.ties).Perm(nodes)
	}
	w.fast = decide.New(&w.state.View, config)
	return w
}

func (w *pair) addNode() cluster.Node {
	r := w.random
	n := &node{
		id: len(w.nodes), zone: oneOf(r, "a", "a", "b", "c", ""), model: oneOf(r, "T4", "A100"),
		cpu: oneOf[int64](r, 4000, 4000, 7000), memory: oneOf[int64](r, 8<<30, 8<<30, 30<<30), slots: oneOf[int64](r, 2, 110), gpus: oneOf(r, 0, 0, 0, 2, 4),
		fast: w.oneIn(3), tainted: w.oneIn(8), discouraged: w.oneIn(5), absent: w.oneIn(10),
	}
	w.nodes = append(w.nodes, n)
	described := cluster.Node{Zone: n.zone, GPUModel: n.model, Allocatable: cluster.Amounts{n.cpu, n.memory, n.slots, 1000 * int64(n.gpus)}}
	if n.fast {
		described.Labels = map[string]string{"fast": "yes"}
	}
	if n.tainted {
		described.Taints = append(described.Taints, corev1.Taint{Key: "hard", Effect: corev1.TaintEffectNoSchedule})
	}
	if n.discouraged {
		described.Taints = append(described.Taints, corev1.Taint{Key: "soft", Effect: corev1.TaintEffectPreferNoSchedule})
	}
	if n.absent {
		described.Initial = cluster.Absent
	}
	return described
}

func (w *pair) addClass() {
	r := w.random
	p := &pod{
		cpu: oneOf[int64](r, 0, 100, 1000, 3000, 6500, 9000), memory: oneOf[int64](r, 0, 1<<30, 5<<30, 20<<30), gpu: oneOf[int64](r, 0, 0, 0, 300, 600, 1000, 4000),
		habits: habits{w.oneIn(4), w.oneIn(4), w.oneIn(2), w.oneIn(3), w.oneIn(5), w.oneIn(3)},
	}
	class := &cluster.Class{
		Template: w.template(p.habits), Requests: cluster.Amounts{p.cpu, p.memory, 1, p.gpu}, Scored: cluster.Compute{CPU: p.cpu, Memory: p.memory},
	}
	w.classes, w.podOf[class] = append(w.classes, class), p
}

func (w *pair) template(h habits) *cluster.Template {
	if known := w.templates[h]; known != nil {
		return known
	}
	t := &cluster.Template{ID: cluster.TemplateID(len(w.templates)), Spec: &corev1.PodSpec{}}
	w.templates[h] = t
	if h.needsFast {
		t.Spec.NodeSelector = map[string]string{"fast": "yes"}
	}
	if h.likesFast {
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "fast", Operator: corev1.NodeSelectorOpExists}}}
		t.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 7, Preference: term}},
		}}
	}
	if h.tolerant {
		t.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if h.needsT4 {
		t.GPUModels = []string{"T4"}
	}
	return t
}

func (w *pair) choosePlugins(t *rapid.T) profile.Profile {
	env := plugins.Env{View: &w.state.View, Strategy: scenario.Spreadout}
	if w.pack {
		env.Strategy = scenario.Binpack
	}
	made := func(name string) plugins.Plugin {
		plugin, err := builtin.Registry()[name](env)
		if err != nil {
			t.Fatal(err)
		}
		return plugin
	}

	var p profile.Profile
	w.filters = []check{checkCordon, checkTaints, checkSelector, checkRoom, checkGPUs}
	for _, name := range []string{"NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodeResourcesFit", "GPUShare"} {
		p.Filters = append(p.Filters, profile.Filter{Filter: made(name).Filter})
	}
	insert := func(rule madeUp, inputs plugins.Inputs) {
		at := w.random.IntN(len(w.filters) + 1)
		w.filters, p.Filters = slices.Insert(w.filters, at, rule.check), slices.Insert(p.Filters, at, profile.Filter{Filter: w.perhapsDeclared(rule, inputs).Filter})
	}
	if w.oneIn(2) {
		insert(madeUp{pair: w, check: checkDisk, reason: plugins.Reason{Text: "node(s) had no disk", Kind: plugins.DiskCapacity}}, plugins.OneNode)
	}
	if w.oneIn(3) {
		insert(madeUp{pair: w, check: w.checkNeighbour, reason: plugins.Reason{Text: "node(s) had a busy neighbour"}}, plugins.Anything)
	}

	w.weights = map[string]int64{}
	weigh := func(name string, scorer plugins.Scorer, wanted bool) {
		if wanted {
			w.weights[name] = 1 + w.random.Int64N(5)
			p.Scorers = append(p.Scorers, profile.Scorer{Scorer: scorer, Weight: w.weights[name]})
		}
	}
	if w.oneIn(10) {
		return p
	}
	for _, name := range []string{"TaintToleration", "NodeAffinity", "NodeResourcesFit", "NodeResourcesBalancedAllocation"} {
		weigh(name, made(name).Scorer, !w.oneIn(4))
	}
	weigh("Neighbour", w.perhapsDeclared(madeUp{pair: w, scoreOf: w.neighbourScore}, plugins.Anything).Scorer, w.oneIn(4))
	weigh("Negative", w.perhapsDeclared(madeUp{pair: w, scoreOf: negativeScore}, plugins.OneNode).Scorer, w.oneIn(4))
	return p
}

// madeUp is a naive rule as a plugin, which does not declare its inputs.
type madeUp struct {
	pair    *pair
	check   check
	reason  plugins.Reason
	scoreOf func(*pod, *node) int64
}

func (m madeUp) Reasons() []plugins.Reason { return []plugins.Reason{m.reason} }

func (m madeUp) Filter(p *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	for i, id := range nodes {
		if reasons, _ := m.check(m.pair.podOf[p.Class], m.pair.nodes[id]); len(reasons) > 0 {
			verdicts[i] = plugins.Because(0)
		}
	}
}

func (m madeUp) Score(p *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, id := range nodes {
		scores[i] = m.scoreOf(m.pair.podOf[p.Class], m.pair.nodes[id])
	}
}

type declared struct {
	madeUp
	inputs plugins.Inputs
}

func (d declared) FilterInputs(*plugins.Pod) plugins.Inputs { return d.inputs }
func (d declared) ScoreInputs(*plugins.Pod) plugins.Inputs  { return d.inputs }

func (w *pair) perhapsDeclared(rule madeUp, inputs plugins.Inputs) plugins.Plugin {
	if w.oneIn(3) {
		return plugins.Plugin{Filter: rule, Scorer: rule}
	}
	return plugins.Plugin{Filter: declared{rule, inputs}, Scorer: declared{rule, inputs}}
}
