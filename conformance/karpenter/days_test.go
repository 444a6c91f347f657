package karpenter

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/conformance/internal/realkarpenter"
	"github.com/ksim/ksim/internal/simtest/karpentercase"
)

var (
	length    = flag.Duration("length", time.Hour, "how much of each day to run, up to 6h")
	repeats   = flag.Int("repeats", 1, "how often the real controllers run each day")
	tolerance = flag.Float64("tolerance", 0.4, "the share by which the bills may differ; the default suits one run of 1h")
)

func TestDays(t *testing.T) {
	if os.Getenv("KSIM_SHARED") == "" {
		t.Skip("needs KSIM_SHARED")
	}
	for _, day := range karpentercase.Days {
		t.Run(day, func(t *testing.T) {
			t.Parallel()
			work := karpentercase.ReadDay(t, day)
			var runs []karpentercase.Totals
			for range *repeats {
				runs = append(runs, runDay(t, work, *length))
			}
			if *rewrite && *length == karpentercase.DayLength {
				recordDay(t, day, runs)
			}
			row, gap := work.Compare(t, *length, runs)
			t.Log(row)
			if math.Abs(gap) > *tolerance {
				t.Errorf("the bill is off by %.1f%%", 100*gap)
			}
		})
	}
}

func recordDay(t *testing.T, day string, runs []karpentercase.Totals) {
	text, err := json.Marshal(runs)
	if err == nil {
		err = os.WriteFile(recordings+day+".json", append(text, '\n'), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func runDay(t *testing.T, work *karpentercase.Work, until time.Duration) karpentercase.Totals {
	c := controlplane.Case{Until: until, StartTime: karpentercase.StartTime}
	c.Addons = append(c.Addons, func(cluster *controlplane.Cluster) error {
		submit(cluster, work.Batch)
		return nil
	})
	var pool *v1.NodePool
	for _, obj := range decode(t, work.Manifests) {
		if p, isPool := obj.(*v1.NodePool); isPool {
			pool = p
		} else {
			c.Objects = append(c.Objects, obj)
		}
	}
	for _, s := range work.Scalings {
		c.Events = append(c.Events, controlplane.Event{At: s.At, Do: "scale", Workload: s.Deployment, Count: int32(s.Replicas)})
	}
	totals, err := realkarpenter.Run(t, c, readCatalogue(t, work.Catalogue), pool)
	if err != nil {
		t.Fatal(err)
	}
	return karpentercase.Totals{Cost: totals.Cost, Launches: float64(totals.Launches), Evictions: float64(totals.Evictions)}
}

// submit creates each pod at its time, and deletes it once it has run for long enough.
func submit(cluster *controlplane.Cluster, batch []karpentercase.BatchPod) {
	pods := cluster.Client().CoreV1().Pods(controlplane.Namespace)
	unstarted := map[string]time.Duration{}
	for _, p := range batch {
		unstarted[p.Name] = p.Duration
		cluster.At(p.At, func() error {
			_, err := pods.Create(cluster.Context(), podOf(p), metav1.CreateOptions{})
			return err
		})
	}
	cluster.Watch(func(obj runtime.Object, _ bool) {
		pod, isPod := obj.(*corev1.Pod)
		if !isPod || pod.Status.Phase != corev1.PodRunning || unstarted[pod.Name] == 0 {
			return
		}
		cluster.After(unstarted[pod.Name], func() error {
			if err := pods.Delete(cluster.Context(), pod.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		})
		delete(unstarted, pod.Name)
	})
}

func podOf(p karpentercase.BatchPod) *corev1.Pod {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(int64(p.CPUMilli), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(p.MemoryBytes), resource.BinarySI),
	}
	container := corev1.Container{Name: "main", Image: "app", Resources: corev1.ResourceRequirements{Requests: requests}}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: p.Name}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}
