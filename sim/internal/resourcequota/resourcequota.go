// Package resourcequota holds new pods to the ResourceQuotas of their namespace. It is part of the API server,
// and frees usage at once, where the real controller takes a watch and a write.
//
// Follows plugin/resourcequota of k8s.io/apiserver v0.37, and pkg/quota/v1/evaluator/core/pods.go, v1.37.
package resourcequota

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/podspec"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
)

// recountPeriod is how often the quota controller counts everything anew.
const recountPeriod = 5 * time.Minute

type plugin struct {
	apiserver.Env
	cluster     *state.Cluster
	work        *workload.Model
	byNamespace map[string][]*quota
	templates   map[*cluster.Template]*template
	pods        *state.Column[state.Pod, pod]
	writeOff    *engine.Action[state.PodRef]
	releases    int
	// refusals has every one that can be given, in the order of namespace, quota and key.
	refusals []*refusal
}

type quota struct {
	scopes []corev1.ScopedResourceSelectorRequirement
	bounds []*bound
}

// bound is one key of a quota.
type bound struct {
	resource corev1.ResourceName
	ofLimits bool
	// index is that of the resource, if the run has it and so isAsked.
	index      cluster.Resource
	isAsked    bool
	hard, used int64

	exceeded, unstated *refusal
}

type pod struct {
	// isStored is set while it counts for count/pods, and isActive while it does for all else.
	isStored, isActive bool
	writeOff           engine.Event
	// heldBy is set while it is wanted and refused.
	heldBy *refusal
}

// Start puts the quotas in force. It must come before any pod.
func Start(env apiserver.Env, c *state.Cluster, work *workload.Model) actor.Hooks {
	p := &plugin{
		Env:         env,
		cluster:     c,
		work:        work,
		byNamespace: map[string][]*quota{},
		templates:   map[*cluster.Template]*template{},
		pods:        state.NewColumn[pod](env.Columns.Pods),
	}
	p.writeOff = engine.NewAction(env.Engine, func(ref state.PodRef) { p.count(ref, c.Pods.Get(ref).Class, true, false) })
	byName := func(a, b corev1.ResourceQuota) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}
	for _, given := range slices.SortedFunc(slices.Values(work.ResourceQuotas), byName) {
		p.add(&given)
	}
	env.API.UseQuotas(p)
	env.API.FollowPods(p.podChanged)
	return actor.Hooks{Tables: p.tables, Warnings: p.warnings}
}

func (p *plugin) add(given *corev1.ResourceQuota) {
	q := &quota{scopes: admit.QuotaScopes(&given.Spec)}
	for _, key := range slices.Sorted(maps.Keys(given.Spec.Hard)) {
		resource, ofLimits, boundsPods := admit.QuotaKey(key)
		if !boundsPods {
			continue
		}
		b := &bound{resource: resource, ofLimits: ofLimits, hard: bounds.Quota(resource, given.Spec.Hard[key])}
		b.index, b.isAsked = p.cluster.Resources().Find(string(resource))
		b.exceeded = p.newRefusal(given, key, false)
		b.unstated = p.newRefusal(given, key, true)
		q.bounds = append(q.bounds, b)
	}
	p.byNamespace[given.Namespace] = append(p.byNamespace[given.Namespace], q)
}

// quotasOf returns the quotas that count a class's pods, and what they read of its template.
func (p *plugin) quotasOf(class *cluster.Class) ([]*quota, *template) {
	all := p.byNamespace[class.Namespace]
	if all == nil {
		return nil, nil
	}
	t := p.templates[class.Template]
	if t == nil {
		t = newTemplate(class.Spec, p.work.Workloads[class.Workload].Sized, all)
		p.templates[class.Template] = t
	}
	return t.quotasOf(class), t
}

// Admit implements apiserver.Quotas. It looks for a missing request in every quota before it adds anything up.
func (p *plugin) Admit(wanted *state.Pod) error {
	var first error
	quotas, t := p.quotasOf(wanted.Class)
	for _, q := range quotas {
		for _, b := range q.bounds {
			if t.omits(wanted.Class, b) {
				return b.unstated
			}
			if amount := t.usage(wanted.Class, b); first == nil && amount > 0 && amount > b.hard-b.used {
				first = b.exceeded
			}
		}
	}
	return first
}

// Releases implements apiserver.Quotas.
func (p *plugin) Releases() int { return p.releases }

func (p *plugin) podChanged(ref state.PodRef, changed *state.Pod, change apiserver.PodChange) {
	if change == apiserver.PodWanted || change == apiserver.PodRestored {
		p.pods.Reset(ref)
	}
	switch change {
	case apiserver.PodAbandoned:
		p.hold(ref, nil)
	case apiserver.PodCreated, apiserver.PodRestored, apiserver.PodFinished:
		p.hold(ref, nil)
		p.count(ref, changed.Class, true, !changed.Phase.Finished())
	case apiserver.PodDeleted:
		p.count(ref, changed.Class, false, false)
	case apiserver.PodDeleting:
		p.planWriteOff(ref, changed.Class)
	}
}

// planWriteOff frees the usage of a pod that never stops, as on a node that is lost. That happens at the first recount
// after twice its grace period: its deletion is stamped with the end of the first.
func (p *plugin) planWriteOff(ref state.PodRef, class *cluster.Class) {
	if quotas, _ := p.quotasOf(class); len(quotas) == 0 {
		return
	}
	grace := podspec.GracePeriod(class.Spec)
	due := p.Engine.Now().Add(grace).Add(grace)
	p.pods.Get(ref).writeOff = p.writeOff.At(due.Truncate(recountPeriod).Add(recountPeriod), ref)
}

// count brings the usage of a pod's quotas in line with its state.
func (p *plugin) count(ref state.PodRef, class *cluster.Class, isStored, isActive bool) {
	was := p.pods.Get(ref)
	quotas, t := p.quotasOf(class)
	for _, q := range quotas {
		for _, b := range q.bounds {
			before, after := was.isActive, isActive
			if b.resource == admit.CountOfPods {
				before, after = was.isStored, isStored
			}
			switch {
			case after && !before:
				b.used += t.usage(class, b)
			case before && !after:
				b.used -= t.usage(class, b)
				p.releases++
			}
		}
	}
	was.isStored, was.isActive = isStored, isActive
	if !isActive {
		p.writeOff.Cancel(&was.writeOff)
	}
}
