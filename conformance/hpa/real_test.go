package hpa

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/scale"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	defaults "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	"k8s.io/kubernetes/pkg/controller/podautoscaler"
	"k8s.io/kubernetes/pkg/controller/podautoscaler/metrics"

	"github.com/ksim/ksim/sim/record"
)

const period = 15 * time.Second

// world is all that the real controller calls: the scale of its target, the cache of pods, and metrics-server.
// The embedded interfaces stand for the methods that it must not need.
type world struct {
	scale.ScaleInterface
	metrics.MetricsClient

	t     *testing.T
	trial *trial
	epoch time.Time
	// changes holds those to ksim's pods that are yet to come.
	changes []record.PodStatus
	pods    cache.Indexer

	// now is the time of the sync, as ksim counts it.
	now      time.Duration
	replicas int32
	rescales []string
	met      rules
}

// runReal returns the real controller's rescales, and the rules that it met.
func runReal(t *testing.T, c *trial, changes []record.PodStatus) (rescales []string, met rules) {
	w := &world{trial: c, changes: changes, replicas: c.replicas, met: rules{}}
	synctest.Test(t, func(t *testing.T) {
		w.t = t
		w.epoch = time.Now()
		time.Sleep(c.start)
		hpa := c.autoscaler()
		defaults.SetDefaults_HorizontalPodAutoscaler(hpa)
		client := fake.NewSimpleClientset(hpa)
		client.PrependReactor("*", "events", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, &corev1.Event{}, nil
		})
		client.PrependReactor("update", "horizontalpodautoscalers", func(a clienttesting.Action) (bool, runtime.Object, error) {
			updated := a.(clienttesting.UpdateAction).GetObject().(*autoscalingv2.HorizontalPodAutoscaler)
			w.noteStatus(&updated.Status)
			return true, updated, nil
		})
		apps := schema.GroupVersion{Group: "apps", Version: "v1"}
		mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{apps})
		mapper.Add(apps.WithKind(c.kind), meta.RESTScopeNamespace)
		factory := informers.NewSharedInformerFactory(client, 0)
		w.pods = factory.Core().V1().Pods().Informer().GetIndexer()
		ctx, cancel := context.WithCancel(t.Context())
		// The last five are kube-controller-manager's defaults.
		controller := podautoscaler.NewHorizontalController(ctx, client.CoreV1(), w, client.AutoscalingV2(), mapper, w,
			factory.Autoscaling().V2().HorizontalPodAutoscalers(), factory.Core().V1().Pods(),
			period, 5*time.Minute, 0.1, 5*time.Minute, 30*time.Second)
		factory.Start(ctx.Done())
		synctest.Wait() // With its caches filled, the controller syncs at once.
		go controller.Run(ctx, 5)
		time.Sleep(until - c.start - time.Millisecond)
		cancel()
		factory.Shutdown()
		time.Sleep(time.Minute)
	})
	return w.rescales, w.met
}

func (w *world) Scales(string) scale.ScaleInterface { return w }

// Get begins each sync. It takes a moment, as every real call does, so syncs are a little over a period apart.
func (w *world) Get(context.Context, schema.GroupResource, string, metav1.GetOptions) (*autoscalingv1.Scale, error) {
	time.Sleep(time.Microsecond)
	last := w.now
	w.now = time.Since(w.epoch).Truncate(time.Second)
	if want := last + period; w.now != want && w.now != w.trial.start {
		w.t.Errorf("the real controller syncs at %v, and not at %v", w.now, want)
	}
	if at := w.trial.scaleAt; last < at && at < w.now {
		w.replicas = w.trial.scaleTo
	}
	for len(w.changes) > 0 && time.Duration(w.changes[0].At) <= w.now {
		if err := w.apply(w.changes[0]); err != nil {
			w.t.Error(err)
		}
		w.changes = w.changes[1:]
	}
	return &autoscalingv1.Scale{
		ObjectMeta: webName,
		Spec:       autoscalingv1.ScaleSpec{Replicas: w.replicas},
		Status:     autoscalingv1.ScaleStatus{Replicas: w.replicas, Selector: labels.Set(webLabels).String()},
	}, nil
}

func (w *world) Update(
	_ context.Context, _ schema.GroupResource, s *autoscalingv1.Scale, _ metav1.UpdateOptions,
) (*autoscalingv1.Scale, error) {
	w.noteRescale(s.Spec.Replicas)
	w.replicas = s.Spec.Replicas
	w.rescales = append(w.rescales, rescale(w.now, int(w.replicas)))
	return s, nil
}

func rescale(at time.Duration, replicas int) string {
	return fmt.Sprintf("%d %d", at/time.Second, replicas)
}

// apply writes a change as a kubelet and the API server would, which keeps times in whole seconds.
func (w *world) apply(change record.PodStatus) error {
	at := metav1.NewTime(w.epoch.Add(time.Duration(change.At).Truncate(time.Second)))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("web-", change.UID), Labels: webLabels},
		Spec:       w.trial.specs[change.Revision],
	}
	if change.Gone {
		return w.pods.Delete(pod)
	}
	if known, exists, _ := w.pods.Get(pod); exists {
		pod.Status = *known.(*corev1.Pod).Status.DeepCopy()
	}
	pod.Spec.NodeName = change.Node
	pod.Status.Phase = corev1.PodPhase(fmt.Sprint(change.Phase))
	if change.Terminating {
		pod.DeletionTimestamp = &at
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: at}
	if change.Ready {
		ready.Status = corev1.ConditionTrue
	}
	if change.Node != "" && pod.Status.StartTime == nil {
		pod.Status.StartTime = &at
		pod.Status.Conditions = []corev1.PodCondition{ready}
	} else if change.Node != "" && pod.Status.Conditions[0].Status != ready.Status {
		pod.Status.Conditions[0] = ready
	}
	return w.pods.Update(pod)
}

// GetResourceMetric has a sample for each pod that runs on a live node. Those that serve share the load.
func (w *world) GetResourceMetric(
	_ context.Context, resource corev1.ResourceName, _ string, _ labels.Selector, _ string,
) (metrics.PodMetricsInfo, time.Time, error) {
	if resource != corev1.ResourceCPU {
		return nil, time.Time{}, errors.New("only CPU is measured")
	}
	now := w.epoch.Add(w.now)
	samples := metrics.PodMetricsInfo{}
	var serving []string
	for _, object := range w.pods.List() {
		pod := object.(*corev1.Pod)
		if pod.Status.Phase != corev1.PodRunning || w.isDown(pod) {
			continue
		}
		samples[pod.Name] = metrics.PodMetric{Timestamp: now, Window: 15 * time.Second}
		if isReady(pod) && pod.DeletionTimestamp == nil {
			serving = append(serving, pod.Name)
		}
	}
	for _, name := range serving {
		sample := samples[name]
		sample.Value = w.trial.loadAt(w.now) / int64(len(serving))
		samples[name] = sample
	}
	return samples, now, nil
}

func (w *world) isDown(pod *corev1.Pod) bool {
	c := w.trial
	return pod.Spec.NodeName == failingNode && c.failAt > 0 && c.failAt < w.now && w.now < c.failAt+c.failFor
}

func isReady(pod *corev1.Pod) bool {
	return len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Status == corev1.ConditionTrue
}
