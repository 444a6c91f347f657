// Package manifest reads Kubernetes objects from dumps and manifests, and makes
// of them what an API server would hand to a scheduler.
//
// Dumps hold secrets. So no message quotes the text of a file, other than the
// names of objects and fields, and labels.
package manifest

import (
	"fmt"
	"io/fs"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Dump is what some files and folders hold.
type Dump struct {
	Cluster *source.Cluster
	// Files counts those that were read.
	Files int
	// Imported and Skipped count objects by kind.
	Imported, Skipped map[string]int
}

// PodStates counts the pods that are placed, pending and finished.
func (d *Dump) PodStates() map[string]int {
	states := map[string]int{}
	for i := range d.Cluster.Pods {
		switch pod := &d.Cluster.Pods[i]; {
		case pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
			states["finished"]++
		case pod.Spec.NodeName == "":
			states["pending"]++
		default:
			states["placed"]++
		}
	}
	return states
}

// Opener gives a file, or a folder as an fs.ReadDirFile.
type Opener func(path string) (fs.File, error)

// ReadImport reads the files and folders that an [import] table names.
func ReadImport(spec *scenario.Import, open func(scenario.Path) (fs.File, error)) (*Dump, error) {
	var paths []string
	for _, path := range spec.Paths {
		paths = append(paths, string(path))
	}
	return Read(paths, func(path string) (fs.File, error) { return open(scenario.Path(path)) })
}

// Read reads files and folders. A mistake in one is an *input.Error.
func Read(paths []string, open Opener) (*Dump, error) {
	r := &reader{
		Dump:    Dump{Cluster: &source.Cluster{}, Imported: map[string]int{}, Skipped: map[string]int{}},
		open:    open,
		index:   map[identity]*object{},
		totals:  map[string]float64{},
		repeats: map[string]int{},
	}
	for _, path := range paths {
		if err := r.readPath(path); err != nil {
			return nil, err
		}
	}
	if len(r.objects) == 0 {
		const problem = "found no object of a kind that ksim imports; " +
			"give it the output of kubectl get nodes,pods -A -o yaml, or manifests"
		lines := append([]string{problem}, r.warnings()...)
		return nil, &input.Error{File: strings.Join(paths, ", "), Problem: strings.Join(lines, "\n  ")}
	}
	if err := r.admit(); err != nil {
		return nil, err
	}
	pods := 0
	for _, o := range r.objects {
		pods += podsAtOnce(o.value)
		if pods > bounds.PodsAtOnce {
			return nil, o.errorf("brings the pods that are wanted at once to %d, and the most is %d",
				pods, bounds.PodsAtOnce)
		}
		r.Imported[o.kind.name]++
		o.kind.collect(r.Cluster, o.value)
	}
	r.completeNamespaces()
	r.Cluster.Warnings = r.warnings()
	return &r.Dump, nil
}

// podsAtOnce returns how many pods an object asks for, once it has its defaults.
func podsAtOnce(value metav1.Object) int {
	ofJob := func(s *batchv1.JobSpec) int { return int(min(*s.Parallelism, valueOr(s.Completions, *s.Parallelism))) }
	switch v := value.(type) {
	case *appsv1.Deployment:
		return int(*v.Spec.Replicas)
	case *appsv1.ReplicaSet:
		return int(*v.Spec.Replicas)
	case *corev1.ReplicationController:
		return int(*v.Spec.Replicas)
	case *appsv1.StatefulSet:
		return int(*v.Spec.Replicas)
	case *batchv1.Job:
		return ofJob(&v.Spec)
	case *batchv1.CronJob:
		return ofJob(&v.Spec.JobTemplate.Spec)
	}
	return 0
}

type reader struct {
	Dump
	open    Opener
	objects []*object
	index   map[identity]*object
	// totals adds up every quantity of each resource, to keep any sum of them within an int64.
	totals map[string]float64
	// firstWarnings has each warning at the first place that earned it, and repeats counts all its places.
	firstWarnings []input.Error
	repeats       map[string]int
}

type identity struct{ kind, namespace, name string }

// place is a line of a file, and what stands there.
type place struct {
	file string
	line int
	what string
}

func (p place) errorf(format string, args ...any) *input.Error {
	return &input.Error{File: p.file, Line: p.line, Key: p.what, Problem: fmt.Sprintf(format, args...)}
}

// object is a Kubernetes object, and the place where it was read.
type object struct {
	place
	kind       *kind
	apiVersion string
	value      metav1.Object
	// stored says that an API server has held the object, and so has admitted it.
	stored bool
}

// warnf gives a problem once, however many places have it.
func (r *reader) warnf(at place, format string, args ...any) {
	warning := at.errorf(format, args...)
	r.repeats[warning.Problem]++
	if r.repeats[warning.Problem] == 1 {
		r.firstWarnings = append(r.firstWarnings, *warning)
	}
}

func (r *reader) warnings() []string {
	var warnings, skipped []string
	for _, kind := range sortedKeys(r.Skipped) {
		skipped = append(skipped, fmt.Sprint(r.Skipped[kind], " ", kind))
	}
	if len(skipped) > 0 {
		warnings = append(warnings, "import: skipped these kinds, which are not modelled: "+strings.Join(skipped, ", "))
	}
	for _, warning := range r.firstWarnings {
		if more := r.repeats[warning.Problem] - 1; more > 0 {
			warning.Problem += fmt.Sprintf(" (and %d more like it)", more)
		}
		warnings = append(warnings, warning.Error())
	}
	return warnings
}
