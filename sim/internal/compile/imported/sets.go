package imported

import (
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// compileSet makes the templates of a set's revisions: those that its imported pods have, its own, and one for each rollout.
func (im *Import) compileSet(o *owner) {
	set := o.set
	set.ID = o.id
	set.Workload = o.workload
	set.Draws = im.drawsOf(o)
	set.ClaimTemplates = len(o.claims)
	history := im.history(o)
	set.OldRevisions = len(history) - 1
	template := o.template
	rollouts := im.eventsOn(o, scenario.Rollout)
	for number, e := range rollouts {
		template = &corev1.PodTemplateSpec{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		for _, patch := range blueprint.PatchOf(e) {
			template.Spec = *blueprint.Patch(&template.Spec, patch)
		}
		admit.Default(&template.Spec)
		history = append(history, &revision{hash: blueprint.Hash(o.String(), number+1), template: template})
	}
	if len(rollouts) > 0 && !o.hasRevisions() {
		im.warn(o.name, "a "+o.kind+" has no rollouts, so it is given one that replaces a pod at a time")
	}
	o.revisionOf = map[string]int{}
	for i, r := range history {
		o.revisionOf[r.hash] = i - set.OldRevisions
		set.Revisions = append(set.Revisions, im.compileRevision(o, r))
	}
}

func (im *Import) compileRevision(o *owner, r *revision) workload.Revision {
	// Each pod of a StatefulSet may have claims or labels of its own, and so a template of its own.
	distinct := 1
	if len(o.claims) > 0 || o.kind == "StatefulSet" && im.templates.SelectsIdentity {
		distinct = im.mostOrdinals(o)
	}
	compiled := make([]compiledPod, distinct)
	for ordinal := range compiled {
		compiled[ordinal] = im.compileTemplate(im.replica(o, r, ordinal))
	}
	result := workload.Revision{
		ReplicaSet: r.replicaSet,
		MakePod: func(podName state.Name, key engine.Key) state.PodSpec {
			return im.drawPod(compiled[podName.Index%distinct], podName, key, o.podsEnd)
		},
	}
	if o.kind == "DaemonSet" {
		im.templates.CoverNodes(&result, compiled[0].class.Spec)
		if o.isInferred {
			im.coverOnlyKnownNodes(o, &result)
		}
	}
	return result
}

// replica returns the template of one of a set's pods, with the labels that its controller adds.
func (im *Import) replica(o *owner, r *revision, ordinal int) podTemplate {
	t := podTemplate{
		name:        name{o.namespace, o.name.name + "-" + strconv.Itoa(ordinal)},
		owner:       o,
		labels:      r.template.Labels,
		annotations: r.template.Annotations,
		spec:        new(r.template.Spec),
		templated:   im.templatedClaims(o, ordinal),
	}
	added := blueprint.RevisionLabels(o.runsAs, r.hash)
	if o.hasRevisions() {
		t.labels = labels.Merge(t.labels, added)
	}
	switch o.kind {
	case "DaemonSet":
		t.spec.Tolerations = blueprint.WithDaemonTolerations(t.spec)
	case "Deployment":
		requirements, _ := labels.SelectorFromValidatedSet(added).Requirements()
		t.peers = o.selector.Add(requirements...)
	default:
		t.peers = o.selector
	}
	if o.kind == "StatefulSet" && im.templates.SelectsIdentity {
		t.labels = labels.Merge(t.labels, blueprint.IdentityLabels(o.name.name, ordinal))
	}
	t.spec.Volumes = slices.DeleteFunc(slices.Clone(t.spec.Volumes), func(v corev1.Volume) bool {
		return slices.ContainsFunc(o.claims, func(replacement corev1.PersistentVolumeClaim) bool { return replacement.Name == v.Name })
	})
	return t
}

// mostOrdinals counts those that a StatefulSet's pods can have, at the start or later.
func (im *Import) mostOrdinals(o *owner) int {
	most := max(1, o.set.Replicas, mostByHPA(o.set))
	for _, e := range im.eventsOn(o, scenario.Scale) {
		most = max(most, e.Count)
	}
	for _, p := range o.pods {
		if ordinal, ok := ordinalOf(p, o.name.name); ok {
			most = max(most, ordinal+1)
		}
	}
	return most
}

// SelectsIdentity reports whether an imported object selects pods by a StatefulSet's pod name or index.
func (im *Import) SelectsIdentity() bool {
	var selectors []string
	before := &corev1.PodSpec{}
	for i := range im.Pods {
		spec := &im.Pods[i].Spec
		// Replicas share these, and putting them in words is slow.
		isSame := spec.Affinity == before.Affinity &&
			reflect.DeepEqual(spec.TopologySpreadConstraints, before.TopologySpreadConstraints)
		if !isSame && blueprint.NamesIdentity(blueprint.PodSelectors(spec)) {
			return true
		}
		before = spec
	}
	for _, o := range im.owners {
		selectors = append(selectors, blueprint.PodSelectors(&o.template.Spec))
	}
	for i := range im.Services {
		selectors = append(selectors, labels.Set(im.Services[i].Spec.Selector).String())
	}
	for i := range im.Budgets {
		selectors = append(selectors, im.Budgets[i].Spec.Selector.String())
	}
	return slices.ContainsFunc(selectors, blueprint.NamesIdentity)
}
