package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
)

// podVolumes is a pod's claims, sorted by what a run does with them.
type podVolumes struct {
	// borrowed names the imported local claims. requests has those first, and then the local claims that the pod needs made.
	borrowed []name
	requests []cluster.VolumeRequest
	attached []cluster.AttachedVolume
	blocked  string
}

// resolve looks up a pod's claims. A StatefulSet gives the templates of those that it would create, by name.
func (im *Import) resolve(pod name, spec *corev1.PodSpec, toCreate map[string]*corev1.PersistentVolumeClaimSpec) podVolumes {
	var v podVolumes
	var fresh []cluster.VolumeRequest
	for _, volume := range spec.Volumes {
		var template *corev1.PersistentVolumeClaimSpec
		key := name{namespace: pod.namespace}
		switch {
		case volume.PersistentVolumeClaim != nil:
			key.name = volume.PersistentVolumeClaim.ClaimName
			template = toCreate[key.name]
		case volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil:
			key.name = pod.name + "-" + volume.Name
			template = &volume.Ephemeral.VolumeClaimTemplate.Spec
		default:
			continue
		}
		switch claim := im.claims[key]; {
		case claim != nil && im.localClass(claim.Spec.StorageClassName) != nil:
			if !slices.Contains(v.borrowed, key) {
				v.borrowed, v.requests = append(v.borrowed, key), append(v.requests, im.request(&claim.Spec))
			}
		case claim != nil:
			im.attach(&v, key, claim)
		case template == nil:
			v.blocked = cmp.Or(v.blocked, fmt.Sprintf("persistentvolumeclaim %q not found", key.name))
		case im.localClass(template.StorageClassName) != nil:
			fresh = append(fresh, im.request(template))
		default:
			im.attach(&v, name{}, &corev1.PersistentVolumeClaim{Spec: *template})
		}
	}
	v.requests = append(v.requests, fresh...)
	return v
}

// attach notes a claim that is not local. It limits where a pod may go, but takes no simulated space or time.
func (im *Import) attach(v *podVolumes, key name, claim *corev1.PersistentVolumeClaim) {
	className := *cmp.Or(claim.Spec.StorageClassName, new(""))
	class := im.classesNamed[className]
	volume := im.volumes[claim.Spec.VolumeName]
	a := cluster.AttachedVolume{
		Claim:  key.String(),
		OnePod: slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod),
	}
	if class != nil {
		a.Driver = class.Provisioner
	}
	switch {
	case claim.DeletionTimestamp != nil:
		v.blocked = cmp.Or(v.blocked, fmt.Sprintf("persistentvolumeclaim %q is being deleted", key.name))
	case volume != nil:
		a.Bound = true
		a.Zones = volumeZones(volume)
		a.Driver = ""
		if volume.Spec.CSI != nil {
			a.Driver = volume.Spec.CSI.Driver
		}
		if affinity := volume.Spec.NodeAffinity; affinity != nil {
			a.Nodes = affinity.Required
		}
	case claim.Spec.VolumeName != "":
		a.Bound = true
		im.warn(key, "the claim's volume is not in the import, so it is taken to be reachable from every node")
	case isImmediate(class) && claim.Status.Phase == corev1.ClaimPending:
		v.blocked = cmp.Or(v.blocked, "pod has unbound immediate PersistentVolumeClaims")
	case class != nil && class.Provisioner == "kubernetes.io/no-provisioner":
		a.Nodes = im.nodesWithFreeVolume(claim)
		im.warn(
			name{name: className},
			"a claim of this class needs a node with a matching volume, but is not modelled as using it up",
		)
	default:
		if class != nil {
			a.Nodes = topologySelector(class.AllowedTopologies)
		}
		im.warn(
			name{name: cmp.Or(className, "(no class)")},
			"the storage class is not local, so its new volumes take no time and never run out",
		)
	}
	v.attached = append(v.attached, a)
}

func volumeZones(volume *corev1.PersistentVolume) map[string][]string {
	zones := map[string][]string{}
	for _, label := range cluster.ZoneLabels() {
		if value, has := volume.Labels[label]; has {
			zones[label] = strings.Split(value, "__")
		}
	}
	return zones
}

// nodesWithFreeVolume selects the nodes that reach an unclaimed volume that would do. It is nil if all do.
func (im *Import) nodesWithFreeVolume(claim *corev1.PersistentVolumeClaim) *corev1.NodeSelector {
	nodes := &corev1.NodeSelector{}
	for _, volume := range im.Volumes {
		spec := volume.Spec
		if spec.ClaimRef != nil || spec.StorageClassName != *claim.Spec.StorageClassName ||
			spec.Capacity.Storage().Value() < claimBytes(&claim.Spec) {
			continue
		}
		if spec.NodeAffinity == nil || spec.NodeAffinity.Required == nil {
			return nil
		}
		nodes.NodeSelectorTerms = append(nodes.NodeSelectorTerms, spec.NodeAffinity.Required.NodeSelectorTerms...)
	}
	return nodes
}

func topologySelector(terms []corev1.TopologySelectorTerm) *corev1.NodeSelector {
	if len(terms) == 0 {
		return nil
	}
	nodes := &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, len(terms))}
	for i, term := range terms {
		for _, e := range term.MatchLabelExpressions {
			requirement := corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: e.Values}
			nodes.NodeSelectorTerms[i].MatchExpressions = append(nodes.NodeSelectorTerms[i].MatchExpressions, requirement)
		}
	}
	return nodes
}
