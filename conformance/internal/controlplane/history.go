package controlplane

import (
	"maps"
	"strconv"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// History is what a run stored, in order of time.
type History struct {
	Pods   []PodChange
	Jobs   []JobChange
	Nodes  []NodeChange
	Claims []ClaimChange
	// Counts has the controllers' Events by kind and reason, such as "Job Suspended", and the answers to evictions.
	Counts map[string]int
}

// PodChange is a write to a pod.
type PodChange struct {
	At time.Duration
	// Workload is the name of the pod's topmost owner. It is empty for a bare pod.
	Workload string
	// Revision counts the rollouts that its template had been through.
	Revision int
	Pod      *corev1.Pod
	Gone     bool
}

// JobChange is a write to a Job.
type JobChange struct {
	At time.Duration
	// Workload is the name of the Job's CronJob, or else its own.
	Workload string
	Job      *batchv1.Job
	Gone     bool
}

// ClaimChange is a write to a claim.
type ClaimChange struct {
	At    time.Duration
	Claim *corev1.PersistentVolumeClaim
	// Volume is the one that the claim names, if there is one.
	Volume *corev1.PersistentVolume
	Gone   bool
}

// NodeChange is a write to a node.
type NodeChange struct {
	At   time.Duration
	Node *corev1.Node
}

// revisionAnnotation is what a rollout changes in a template.
const revisionAnnotation = "example.com/revision"

type recorder struct {
	mu        sync.Mutex
	history   History
	workloads map[types.UID]string
	volumes   map[string]*corev1.PersistentVolume
}

func newRecorder() *recorder {
	return &recorder{
		history:   History{Counts: map[string]int{}},
		workloads: map[types.UID]string{},
		volumes:   map[string]*corev1.PersistentVolume{},
	}
}

func (r *recorder) observe(c change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	uid := c.object.GetUID()
	if c.kind == watch.Added {
		if owner := metav1.GetControllerOfNoCopy(c.object); owner != nil {
			r.workloads[uid] = r.workloads[owner.UID]
		} else if c.resource.Resource != "pods" {
			r.workloads[uid] = c.object.GetName()
		}
	}
	gone := c.kind == watch.Deleted
	switch obj := c.object.(type) {
	case *corev1.Pod:
		r.history.Pods = append(r.history.Pods, PodChange{now(), r.workloads[uid], revisionOf(&obj.ObjectMeta), obj, gone})
	case *corev1.Node:
		r.history.Nodes = append(r.history.Nodes, NodeChange{now(), obj})
	case *corev1.PersistentVolume:
		r.volumes[obj.Name] = obj
	case *corev1.PersistentVolumeClaim:
		r.history.Claims = append(r.history.Claims, ClaimChange{now(), obj, r.volumes[obj.Spec.VolumeName], gone})
	case *batchv1.Job:
		r.history.Jobs = append(r.history.Jobs, JobChange{now(), r.workloads[uid], obj, gone})
	}
}

func (r *recorder) count(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history.Counts[what]++
}

func (r *recorder) countEvent(event *corev1.Event) {
	r.count(event.InvolvedObject.Kind + " " + event.Reason)
}

// close returns the history so far, which later writes leave alone.
func (r *recorder) close() *History {
	r.mu.Lock()
	defer r.mu.Unlock()
	history := r.history
	history.Counts = maps.Clone(history.Counts)
	return &history
}

func revisionOf(meta *metav1.ObjectMeta) int {
	revision, _ := strconv.Atoi(meta.Annotations[revisionAnnotation])
	return revision
}
