package kueuecase

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
)

// object is decoded JSON that is passed on unread.
type object = map[string]any

// recording is a whole run. conformance/kueue/internal/realkueue describes its fields.
type recording struct {
	FairSharing, WaitForPodsReady   object
	BlockAdmission                  bool
	Flavors, Cohorts, ClusterQueues []named
	Arrivals                        []arrival
	Until                           float64
}

type named struct {
	Name string
	Spec object
}

type arrival struct {
	Name, Queue                          string
	Priority, Pods, MinPods, Completions int
	Requests, NodeSelector, Affinity     object
	Tolerations                          []any
	Unready                              bool
	At, ReadyAfter, Duration             float64
	History                              []change
}

// files returns a scenario in which only Kueue makes a Job wait. The first Job is imported, and the others are workloads.
func (r *recording) files() fstest.MapFS {
	var toml, manifests strings.Builder
	fmt.Fprintf(&toml, "until = '%.3fs'\n%s", r.Until, simtest.Instant)
	toml.WriteString("[controllers.job]\nqps = 1e9\nburst = 1000000000\nworkers = 100\n")
	r.writeNodes(&toml)
	r.writeQueues(&manifests)

	toml.WriteString("[import]\npaths = ['objects.yaml']\n")
	r.Arrivals[0].writeTimes(&toml)
	r.Arrivals[0].writeManifests(&manifests)
	for _, a := range r.Arrivals[1:] {
		fmt.Fprintf(&toml, "[workloads.%s]\nkind = 'job'\nqueue = '%s'\npriority = %d\nstart = '%.3fs'\n",
			a.Name, a.Queue, a.Priority, a.At)
		fmt.Fprintf(&toml, "parallelism = %d\ncompletions = %d\nspec = %s\n", a.Pods, a.Completions, inlineTOML(a.podSpec()))
		a.writeTimes(&toml)
	}
	return fstest.MapFS{"run.toml": {Data: []byte(toml.String())}, "objects.yaml": {Data: []byte(manifests.String())}}
}

// writeNodes has a vast node for each choice of flavors, in each zone. Its name tells which flavors a pod was given.
func (r *recording) writeNodes(toml *strings.Builder) {
	for _, f := range []string{"f1", "f2", "f3"} {
		for _, g := range []string{"g1", "g2"} {
			for _, zone := range []string{"a", "b", "c"} {
				fmt.Fprintf(toml, "[nodes.%s-%s-%s]\ncpu = 1000\nmemory = '1Ti'\n", f, g, zone)
				toml.WriteString("resources = { 'nvidia.com/gpu' = 1000 }\n")
				fmt.Fprintf(toml, "labels = { f = '%s', g = '%s', zone = '%s' }\n", f, g, zone)
			}
		}
	}
}

func (r *recording) writeQueues(manifests *strings.Builder) {
	for _, f := range r.Flavors {
		labels := object{f.Name[:1]: f.Name}
		if own, has := f.Spec["nodeLabels"].(object); has {
			maps.Copy(labels, own)
		}
		f.Spec["nodeLabels"] = labels
		writeKueueObject(manifests, "ResourceFlavor", f)
	}
	for _, c := range r.Cohorts {
		writeKueueObject(manifests, "Cohort", c)
	}
	for _, q := range r.ClusterQueues {
		q.Spec["namespaceSelector"] = object{}
		writeKueueObject(manifests, "ClusterQueue", q)
		writeKueueObject(manifests, "LocalQueue", named{q.Name, object{"clusterQueue": q.Name}})
	}
	wait := object{"blockAdmission": r.BlockAdmission}
	maps.Copy(wait, r.WaitForPodsReady)
	write(manifests, object{
		"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration",
		"fairSharing": r.FairSharing, "waitForPodsReady": wait,
	})
}

func (a *arrival) writeTimes(toml *strings.Builder) {
	if a.Unready {
		toml.WriteString("ready_time = '100d'\n")
		return
	}
	fmt.Fprintf(toml, "ready_time = '%.3fs'\nduration = '%.3fs'\n", a.ReadyAfter, a.Duration)
}

func (a *arrival) writeManifests(manifests *strings.Builder) {
	write(manifests, object{
		"apiVersion": kueueVersion, "kind": "WorkloadPriorityClass", "metadata": object{"name": "own"}, "value": a.Priority,
	})
	metadata := object{
		"name":   a.Name,
		"labels": object{"kueue.x-k8s.io/queue-name": a.Queue, "kueue.x-k8s.io/priority-class": "own"},
	}
	if a.MinPods > 0 {
		metadata["annotations"] = object{"kueue.x-k8s.io/job-min-parallelism": fmt.Sprint(a.MinPods)}
	}
	write(manifests, object{"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": object{
		"parallelism": a.Pods, "completions": a.Completions, "template": object{"spec": a.podSpec()},
	}})
}

func (a *arrival) podSpec() object {
	resources := object{"requests": a.Requests, "limits": a.Requests}
	spec := object{
		"restartPolicy": "Never",
		"containers":    []any{object{"name": "main", "image": "work", "resources": resources}},
	}
	if a.NodeSelector != nil {
		spec["nodeSelector"] = a.NodeSelector
	}
	if a.Affinity != nil {
		spec["affinity"] = a.Affinity
	}
	if a.Tolerations != nil {
		spec["tolerations"] = a.Tolerations
	}
	return spec
}

const kueueVersion = "kueue.x-k8s.io/v1beta2"

func writeKueueObject(manifests *strings.Builder, kind string, o named) {
	write(manifests, object{"apiVersion": kueueVersion, "kind": kind, "metadata": object{"name": o.Name}, "spec": o.Spec})
}

func write(manifests *strings.Builder, o object) {
	text, _ := json.Marshal(o) // It was decoded from JSON.
	fmt.Fprintf(manifests, "---\n%s\n", text)
}

// inlineTOML takes the objects, lists and texts of a PodSpec.
func inlineTOML(value any) string {
	var parts []string
	switch v := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, fmt.Sprintf("%q = %s", key, inlineTOML(v[key])))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case []any:
		for _, item := range v {
			parts = append(parts, inlineTOML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprintf("%q", value)
}
