package controllers_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/conformance/internal/size"
	"github.com/ksim/ksim/internal/simtest/replay"
)

var volumeCases = flag.Int("volumes", size.Of(300), "how many cases with volumes to draw")

// firstVolumeSeed keeps the seeds of these cases apart from those of the others.
const firstVolumeSeed = 100_000

// volumeThemes are as themes. Each workload has a class and volumes of its own, so that none takes another's.
var volumeThemes = []theme{
	{"binding", (*drawing).looseClaims},
	{"static", (*drawing).staticVolumes},
	{"provisioned", (*drawing).provisionedVolumes},
	{"shared", (*drawing).sharedClaims},
}

func TestVolumes(t *testing.T) {
	seen := newTally(slices.Sorted(maps.Keys(volumeRules)))
	t.Cleanup(func() { seen.check(t, *volumeCases) })
	for i := range *volumeCases {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			compare(t, drawFrom(t, volumeThemes, firstVolumeSeed+i), seen, volumeRulesMet)
		})
	}
}

const (
	noProvisioner = "kubernetes.io/no-provisioner"
	immediate     = "Immediate"
	waiting       = "WaitForFirstConsumer"
)

var accessModes = [][]string{
	{"ReadWriteOnce"}, {"ReadWriteOnce"}, {"ReadWriteOnce", "ReadOnlyMany"}, {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"},
}

func (d *drawing) class(name, provisioner, binding string) fields {
	class := d.add("storage.k8s.io/v1", "StorageClass", name, nil)
	delete(class, "spec")
	class["provisioner"] = provisioner
	class["volumeBindingMode"] = binding
	key, place := corev1.LabelTopologyZone, oneOf(d, d.nodes...).zone
	if provisioner == controlplane.LocalPath {
		key, place = corev1.LabelHostname, oneOf(d, d.nodes...).name
	}
	// With no pod to go by, each driver has its own way to pick a place, so the class leaves it only one.
	if provisioner != noProvisioner && (binding == immediate || d.chance(15)) {
		class["allowedTopologies"] = []fields{{"matchLabelExpressions": []fields{{"key": key, "values": []string{place}}}}}
	}
	return class
}

// volume adds a static one. No two may be of one size, since Kubernetes takes such volumes in the order of a map.
func (d *drawing) volume(class string, gib int) fields {
	spec := fields{
		"storageClassName": class, "capacity": fields{"storage": fmt.Sprint(gib, "Gi")}, "accessModes": oneOf(d, accessModes...),
	}
	d.maybe(12, spec, "volumeMode", "Block")
	where := oneOf(d, d.nodes...)
	key, place := corev1.LabelHostname, where.name
	spec["local"] = fields{"path": "/disk"}
	if d.chance(30) {
		key, place = corev1.LabelTopologyZone, where.zone
		delete(spec, "local")
		spec["csi"] = fields{"driver": controlplane.ZonalDisk, "volumeHandle": fmt.Sprint(class, gib)}
	}
	term := fields{"matchExpressions": []fields{{"key": key, "operator": "In", "values": []string{place}}}}
	spec["nodeAffinity"] = fields{"required": fields{"nodeSelectorTerms": []fields{term}}}
	volume := d.add("v1", "PersistentVolume", fmt.Sprint("pv-", class, "-", gib), spec)
	volume["metadata"].(fields)["labels"] = fields{"tier": oneOf(d, "gold", "silver")}
	return spec
}

func (d *drawing) claimSpec(class string, mostGiB int, modes ...string) fields {
	return fields{
		"storageClassName": class, "accessModes": modes,
		"resources": fields{"requests": fields{"storage": fmt.Sprint(d.between(1, mostGiB), "Gi")}},
	}
}

func mount(template fields, source fields) {
	source["name"] = "v"
	template["spec"].(fields)["volumes"] = []fields{source}
}

// looseClaims has claims that are bound with no pod, in the order in which they are created.
func (d *drawing) looseClaims() {
	d.Until = time.Minute
	d.cluster(2, 1)
	classes := []string{"static", "static", "made", "late", "missing", ""}
	d.class("static", noProvisioner, immediate)
	d.class("made", oneOf(d, controlplane.ZonalDisk, controlplane.FileShare), immediate)
	d.class("late", noProvisioner, waiting)
	if d.chance(50) {
		class := d.class("default", controlplane.FileShare, immediate)
		class["metadata"].(fields)["annotations"] = fields{"storageclass.kubernetes.io/is-default-class": "true"}
	}
	var names []string
	var volumes []fields
	for _, size := range d.Perm(40)[:d.between(6, 14)] {
		class := oneOf(d, classes...)
		volumes = append(volumes, d.volume(class, 1+size))
		names = append(names, fmt.Sprint("pv-", class, "-", 1+size))
	}
	for i := range 8 {
		name := fmt.Sprint("claim-", i)
		spec := d.claimSpec(oneOf(d, classes...), 20, oneOf(d, "ReadWriteOnce", "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"))
		d.maybe(12, spec, "volumeMode", "Block")
		d.maybe(20, spec, "selector", fields{"matchLabels": fields{"tier": "gold"}})
		switch {
		case i == 0: // It comes first, so that no other claim has taken the volume by then.
			spec["volumeName"] = names[0]
			d.maybe(75, spec, "storageClassName", volumes[0]["storageClassName"])
		case i == 1:
			volumes[1]["claimRef"] = fields{"namespace": controlplane.Namespace, "name": name}
		case i == 2 && d.hasDefaultClass():
			delete(spec, "storageClassName")
		}
		d.add("v1", "PersistentVolumeClaim", name, spec)
		// A pod of a claim that waits would compete with the others of its class.
		if spec["storageClassName"] != "late" && d.chance(40) {
			template := d.template("bare", ranked)
			mount(template, fields{"persistentVolumeClaim": fields{"claimName": name}})
			d.add("v1", "Pod", fmt.Sprint("bare-", i), template["spec"].(fields))
		}
	}
}

func (d *drawing) hasDefaultClass() bool {
	return slices.ContainsFunc(d.manifests, func(m fields) bool { return m["metadata"].(fields)["annotations"] != nil })
}

// staticVolumes has StatefulSets whose pods use up the volumes of their class.
func (d *drawing) staticVolumes() {
	d.cluster(oneOf(d, []int{3}, []int{2, 2}, []int{2, 1, 1})...)
	for _, name := range workloadNames[:2] {
		binding := oneOf(d, waiting, waiting, immediate)
		d.class(name, oneOf(d, noProvisioner, noProvisioner, controlplane.ZonalDisk), binding)
		for _, size := range d.Perm(40)[:d.between(2, 7)] {
			d.volume(name, 1+size)
		}
		templates := 1
		if binding == waiting { // Otherwise it would matter which of a pod's claims is created first.
			templates = d.between(1, 2)
		}
		d.setWithClaims(name, templates)
	}
	d.disrupt()
}

func (d *drawing) provisionedVolumes() {
	d.cluster(oneOf(d, []int{3}, []int{2, 2}, []int{2, 1, 1})...)
	drivers := []string{controlplane.ZonalDisk, controlplane.LocalPath, oneOf(d, controlplane.NetworkDisk, controlplane.FileShare)}
	for i, pick := range d.Perm(len(drivers))[:2] {
		d.class(workloadNames[i], drivers[pick], oneOf(d, waiting, waiting, waiting, immediate))
		d.setWithClaims(workloadNames[i], d.between(1, 2))
	}
	if d.chance(70) {
		d.disrupt()
		return
	}
	// Limits go without a disruption, after which two waiting pods would race for the last attachment.
	d.Until = 6 * time.Minute
	for _, n := range d.nodes {
		driver := fields{"name": controlplane.ZonalDisk, "nodeID": n.name, "allocatable": fields{"count": d.between(1, 3)}}
		d.add("storage.k8s.io/v1", "CSINode", n.name, fields{"drivers": []fields{driver}})
	}
}

func (d *drawing) setWithClaims(name string, templates int) {
	s := set{"StatefulSet", name, d.between(1, 4)}
	var claims []fields
	for _, size := range d.Perm(12)[:templates] {
		spec := d.claimSpec(name, 1, "ReadWriteOnce")
		spec["resources"] = fields{"requests": fields{"storage": fmt.Sprint(1+size, "Gi")}}
		claims = append(claims, fields{"metadata": fields{"name": []string{"v", "w"}[len(claims)]}, "spec": spec})
	}
	template := d.template(name, oneOf(d, ranked, ranked, limited))
	if d.chance(20) {
		mount(template, fields{"persistentVolumeClaim": fields{"claimName": "replaced"}})
	}
	d.add("apps/v1", s.kind, name, fields{
		"selector": selector(name), "replicas": s.replicas, "template": template, "volumeClaimTemplates": claims,
		"persistentVolumeClaimRetentionPolicy": fields{
			"whenScaled": oneOf(d, "Retain", "Delete"), "whenDeleted": oneOf(d, "Retain", "Delete"),
		},
	})
	if d.chance(60) {
		d.event(event{At: d.moment(130, 200), Do: "scale", Workload: name, Count: int32(d.between(0, 2))})
		d.event(event{At: d.moment(240, 300), Do: oneOf(d, "scale", "scale", "delete"), Workload: name, Count: 4})
	}
}

// sharedClaims has a Deployment whose pods share a claim, and one whose pods each have an ephemeral one.
func (d *drawing) sharedClaims() {
	d.cluster(oneOf(d, []int{3}, []int{2, 2})...)
	driver := oneOf(d, controlplane.ZonalDisk, controlplane.ZonalDisk, controlplane.NetworkDisk, controlplane.LocalPath, controlplane.FileShare)
	mode := oneOf(d, "ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod")
	if (driver == controlplane.FileShare || driver == controlplane.NetworkDisk) && d.chance(50) {
		mode = "ReadWriteMany"
	}
	d.class("a", driver, oneOf(d, waiting, waiting, immediate))
	claim := d.add("v1", "PersistentVolumeClaim", "shared", d.claimSpec("a", 5, mode))
	if d.manifests[len(d.manifests)-2]["allowedTopologies"] == nil && d.chance(25) {
		claim["metadata"].(fields)["annotations"] = fields{"volume.kubernetes.io/selected-node": oneOf(d, d.nodes...).name}
	}
	template := d.template("a", ranked)
	mount(template, fields{"persistentVolumeClaim": fields{"claimName": "shared"}})
	d.add("apps/v1", "Deployment", "a", fields{"selector": selector("a"), "replicas": 1, "template": template})
	// A second pod comes only once the first has the volume, since it is a race which node gets that.
	if d.chance(50) {
		d.event(event{At: d.moment(10, 25), Do: "scale", Workload: "a", Count: 2})
	}

	class := d.class("b", oneOf(d, controlplane.ZonalDisk, controlplane.LocalPath), waiting)
	template = d.template("b", ranked)
	mount(template, fields{"ephemeral": fields{"volumeClaimTemplate": fields{"spec": d.claimSpec("b", 5, "ReadWriteOnce")}}})
	d.add("apps/v1", "Deployment", "b", fields{"selector": selector("b"), "replicas": 1, "template": template})
	d.disrupt()
	// The stand-in would make a local volume even on a node that has just failed.
	if slices.ContainsFunc(d.Events, func(e event) bool { return e.Do == "fail_node" }) {
		class["provisioner"] = controlplane.ZonalDisk
	}
}

// disrupt drains a node or a zone, fails one, or removes a node, once the first pods have their volumes.
func (d *drawing) disrupt() {
	switch roll := d.IntN(100); {
	case roll < 40:
		d.Until = 7 * time.Minute
		d.drain(d.moment(60, 120))
	case roll < 60:
		d.event(event{At: d.moment(60, 120), Do: "remove_nodes", Node: oneOf(d, d.nodes...).name})
	default:
		d.failZone()
	}
}

// failZone fails a zone's nodes one after another, with the timing that failNodes explains.
func (d *drawing) failZone() {
	const monitorPeriod = 5 * time.Second
	zone := oneOf(d, d.nodes...).zone
	at := time.Duration(d.between(12, 20)) * monitorPeriod
	length := time.Duration(oneOf(d, d.between(72, 90), 720))*monitorPeriod - time.Duration(d.between(10, 90))*time.Millisecond
	for _, n := range d.nodes {
		if n.zone == zone {
			d.event(event{At: at, Do: "fail_node", Node: n.name, For: length})
			at += 3 * monitorPeriod
		}
	}
}

// claimOf keeps what is compared of a claim.
func claimOf(c controlplane.ClaimChange) replay.Claim {
	claim := replay.Claim{Name: c.Claim.Name, Bound: c.Claim.Status.Phase == corev1.ClaimBound}
	switch {
	case !claim.Bound:
	case c.Volume.Annotations["pv.kubernetes.io/provisioned-by"] == "":
		claim.Place = c.Volume.Name
	case c.Volume.Spec.NodeAffinity != nil:
		claim.Place = c.Volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]
	}
	return claim
}

// volumeRules are met by what Kubernetes did.
var volumeRules = map[string]func(*controlplane.History) bool{
	"claim bound to a static volume": anyClaim(func(c controlplane.ClaimChange) bool {
		return strings.HasPrefix(claimOf(c).Place, "pv-")
	}),
	"claim bound by its selector": anyClaim(func(c controlplane.ClaimChange) bool {
		return claimOf(c).Bound && c.Claim.Spec.Selector != nil
	}),
	"claim bound to a block volume": anyClaim(func(c controlplane.ClaimChange) bool {
		return claimOf(c).Bound && *c.Claim.Spec.VolumeMode == corev1.PersistentVolumeBlock
	}),
	"claim bound by a claimRef, across classes": anyClaim(func(c controlplane.ClaimChange) bool {
		return claimOf(c).Bound && c.Volume.Spec.StorageClassName != *c.Claim.Spec.StorageClassName
	}),
	"claim given the default class": anyClaim(func(c controlplane.ClaimChange) bool {
		return claimOf(c).Bound && *c.Claim.Spec.StorageClassName == "default"
	}),
	"claim provisioned in a zone": anyClaim(func(c controlplane.ClaimChange) bool { return strings.HasPrefix(claimOf(c).Place, "z") }),
	"claim provisioned on a node": anyClaim(func(c controlplane.ClaimChange) bool { return strings.HasPrefix(claimOf(c).Place, "n") }),
	"claim deleted by a retention policy": anyClaim(func(c controlplane.ClaimChange) bool {
		return c.Gone && strings.HasPrefix(c.Claim.Name, "v-")
	}),
	"ephemeral claim deleted":                anyClaim(func(c controlplane.ClaimChange) bool { return c.Gone && strings.HasSuffix(c.Claim.Name, "-v") }),
	"claim refused the volume that it names": func(h *controlplane.History) bool { return h.Counts["PersistentVolumeClaim VolumeMismatch"] > 0 },
	"volume held by another node":            func(h *controlplane.History) bool { return h.Counts["Pod FailedAttachVolume"] > 0 },
	"pod held by its volume's affinity":      podTold("didn't match PersistentVolume's node affinity"),
	"pod found no volume to bind":            podTold("didn't find available persistent volumes"),
	"pod over an attach limit":               podTold("exceed max volume count"),
	"pod refused a ReadWriteOncePod claim":   podTold("ReadWriteOncePod"),
}

func anyClaim(meets func(controlplane.ClaimChange) bool) func(*controlplane.History) bool {
	return func(h *controlplane.History) bool { return slices.ContainsFunc(h.Claims, meets) }
}

func podTold(text string) func(*controlplane.History) bool {
	return func(h *controlplane.History) bool {
		return slices.ContainsFunc(h.Pods, func(c controlplane.PodChange) bool {
			return slices.ContainsFunc(c.Pod.Status.Conditions, func(condition corev1.PodCondition) bool {
				return strings.Contains(condition.Message, text)
			})
		})
	}
}

func volumeRulesMet(_ *drawing, history *controlplane.History) map[string]bool {
	met := map[string]bool{}
	for rule, meets := range volumeRules {
		met[rule] = meets(history)
	}
	return met
}
