// Package manifest reads Kubernetes objects from dumps and manifests, and makes
// of them what an API server would hand to a scheduler.
//
// Dumps hold secrets. So no message quotes the text of a file, other than the
// names of objects and fields, and labels.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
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
	// Snapshot is set only by Import.
	Snapshot *Snapshot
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

// Source is a file or a folder, or else a stream that Path only names.
type Source struct {
	Path   string
	Stream io.Reader
	// Lacks, if set, is asked once the stream has ended. It returns warnings of what the stream should have had.
	Lacks func() []string
}

// Read reads files and folders. A mistake in one is an *input.Error.
func Read(paths []string, open Opener) (*Dump, error) {
	var sources []Source
	for _, path := range paths {
		sources = append(sources, Source{Path: path})
	}
	return newReader(open, nil).read(sources)
}

// Import is Read for streams too, and makes a Snapshot.
func Import(sources []Source, open Opener) (*Dump, error) {
	return newReader(open, newSnapshot()).read(sources)
}

func newReader(open Opener, snapshot *Snapshot) *reader {
	return &reader{
		Dump:       Dump{Cluster: &source.Cluster{}, Imported: map[string]int{}, Skipped: map[string]int{}, Snapshot: snapshot},
		open:       open,
		trialBytes: trialBytes,
		index:      map[identity]*object{},
		totals:     map[string]float64{},
		shared:     map[sharedKey]sharedValue{},
		byProblem:  map[string]int{},
	}
}

func (r *reader) read(sources []Source) (*Dump, error) {
	var paths []string
	for _, from := range sources {
		if err := r.readSource(from); err != nil {
			return nil, err
		}
		paths = append(paths, from.Path)
	}
	r.shared = nil
	if r.Snapshot != nil {
		if err := r.Snapshot.finish(r); err != nil {
			return nil, err
		}
	}
	if len(r.objects) == 0 {
		r.warnOfOperands()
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
	}
	r.Cluster.Pods = slices.Grow(r.Cluster.Pods, r.Imported["Pod"]) // Growing step by step would take twice the memory.
	for _, o := range r.objects {
		o.kind.collect(r.Cluster, o.value)
	}
	r.completeNamespaces()
	r.warnOfOperands()
	r.Cluster.Warnings = r.warnings()
	return new(r.Dump), nil // A copy lets the reader go.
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
	// trialBytes is the constant of that name, but in tests.
	trialBytes int
	operands   []operand
	// decoded counts the objects so far, with those that were replaced. asJSON is what was kept of the latest.
	decoded int
	asJSON  []byte
	shared  map[sharedKey]sharedValue
	// numbered has the shared values of the snapshot that is being read, by its own numbers. Otherwise it is nil.
	numbered []sharedValue
	// noted has the warnings in order, and byProblem their indexes. None is added while isQuiet.
	noted     []warning
	byProblem map[string]int
	isQuiet   bool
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
	// serial counts the objects that were decoded before its latest copy.
	serial int
}

// warning is a problem, the first place that has it, and the number of all such places.
type warning struct {
	input.Error
	Count int
}

// warnf gives a problem once, however many places have it.
func (r *reader) warnf(at place, format string, args ...any) {
	if !r.isQuiet {
		r.note(warning{*at.errorf(format, args...), 1})
	}
}

func (r *reader) note(w warning) {
	if i, known := r.byProblem[w.Problem]; known {
		r.noted[i].Count += w.Count
		return
	}
	r.byProblem[w.Problem] = len(r.noted)
	r.noted = append(r.noted, w)
}

func (r *reader) warnings() []string {
	var warnings, skipped []string
	for _, kind := range sortedKeys(r.Skipped) {
		skipped = append(skipped, fmt.Sprint(r.Skipped[kind], " ", kind))
	}
	if len(skipped) > 0 {
		warnings = append(warnings, "import: skipped these kinds, which are not modelled: "+strings.Join(skipped, ", "))
	}
	for _, w := range r.noted {
		if w.Count > 1 {
			w.Problem += fmt.Sprintf(" (and %d more like it)", w.Count-1)
		}
		warnings = append(warnings, w.Error.Error())
	}
	return warnings
}
