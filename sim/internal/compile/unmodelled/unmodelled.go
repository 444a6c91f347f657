// Package unmodelled finds the fields of a pod's spec that have no effect on a run, so that they get a warning.
package unmodelled

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/scenario"
)

// modelled lists the fields that act, with all that is below them. A container's also stand for an init container's.
var modelled = []string{
	"affinity", "hostNetwork", "nodeName", "nodeSelector", "overhead", "preemptionPolicy", "priority",
	"resources.limits", "resources.requests", "schedulerName", "schedulingGates", "tolerations",
	"topologySpreadConstraints", "activeDeadlineSeconds", "terminationGracePeriodSeconds",
	"containers.readinessProbe", "containers.startupProbe", "containers.lifecycle.preStop.sleep",
	"containers.image", "containers.name", "containers.ports", "containers.restartPolicy",
	"containers.resources.limits", "containers.resources.requests",
	"volumes.name", "volumes.awsElasticBlockStore", "volumes.gcePersistentDisk", "volumes.iscsi", "volumes.rbd",
	"volumes.azureDisk", "volumes.cinder", "volumes.portworxVolume",
}

// needImport lists the fields that name other objects, and so act only in an import, which can hold those.
var needImport = []string{
	"priorityClassName", "runtimeClassName", "volumes.ephemeral", "volumes.image", "volumes.persistentVolumeClaim",
}

// keepNodes lists the fields that only Cluster Autoscaler reads.
var keepNodes = []string{"volumes.emptyDir", "volumes.hostPath"}

// harmless holds the values that ask for nothing: the API server's defaults, which every dump is full of,
// and restart policies that a run keeps to.
var harmless = map[string][]string{
	"containers.imagePullPolicy":          {"IfNotPresent"},
	"containers.terminationMessagePath":   {corev1.TerminationMessagePathDefault},
	"containers.terminationMessagePolicy": {"File"},
	"dnsPolicy":                           {"ClusterFirst"},
	"enableServiceLinks":                  {"true"},
	"restartPolicy":                       {"Always", "Never"},
}

// Fields returns the sorted paths of a spec's fields that are set and have no effect, such as containers.securityContext.
func Fields(sc *scenario.Scenario, spec *corev1.PodSpec, imported bool) []string {
	w := walker{modelled: modelled}
	if imported {
		w.modelled = slices.Concat(modelled, needImport)
	}
	if sc.AutoscalerKind() == scenario.ClusterAutoscaler {
		w.modelled = slices.Concat(w.modelled, keepNodes)
	}
	w.walkFields(reflect.ValueOf(spec).Elem(), "")
	slices.Sort(w.found)
	return slices.Compact(w.found)
}

// Problem puts the result of Fields in words.
func Problem(fields []string) string {
	return "not modelled, and so without effect: " + strings.Join(fields, ", ")
}

type walker struct{ modelled, found []string }

func (w *walker) walkFields(object reflect.Value, prefix string) {
	for i := range object.NumField() {
		value := object.Field(i)
		if isEmpty(value) {
			continue
		}
		name, _, _ := strings.Cut(object.Type().Field(i).Tag.Get("json"), ",")
		if name == "" { // The fields of an inlined struct stand beside its neighbours.
			w.walkFields(value, prefix)
		} else {
			w.walk(reflect.Indirect(value), prefix+name)
		}
	}
}

func (w *walker) walk(value reflect.Value, path string) {
	key := strings.Replace(path, "initContainers", "containers", 1)
	prefix := key + "."
	isBelow := func(field string) bool { return strings.HasPrefix(field, prefix) }
	switch {
	case slices.Contains(w.modelled, key):
	case harmless[key] != nil && slices.Contains(harmless[key], fmt.Sprint(value.Interface())):
	case !slices.ContainsFunc(w.modelled, isBelow):
		w.found = append(w.found, path)
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			w.walkFields(value.Index(i), path+".")
		}
	default:
		w.walkFields(value, path+".")
	}
}

// isEmpty holds for a field that is absent, and for the `securityContext: {}` that the API server adds to every pod.
func isEmpty(value reflect.Value) bool {
	if value.Type() == reflect.TypeFor[*corev1.PodSecurityContext]() && !value.IsNil() {
		return value.Elem().IsZero()
	}
	return value.IsZero()
}
