package controlplane

import (
	"errors"
	"slices"
	"time"

	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/retry"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

const (
	// heartbeatPeriod is as long as the grace period allows, which saves most of the writes of a run.
	heartbeatPeriod = 40 * time.Second
	// lastHeartbeat is how long before a failure its node is last heard from. If the failure is at a whole
	// monitor period, it is then noticed after just the grace period.
	lastHeartbeat = 7 * time.Second

	never = time.Duration(1 << 62)
)

// kubelets stands in for the kubelet of every node.
type kubelets struct {
	*world
	// pods has the bound pods, in order of binding.
	pods []*podWorker
	// failures counts the failures that a node is in, and silences those that it is in or just before.
	failures, silences map[string]int
	hasStorage         bool
}

// podWorker has the times of a pod's life on its node. Each is never until it is known.
type podWorker struct {
	pod                                          *corev1.Pod
	admitted, starts, ready, succeeds, stops     time.Duration
	started, exceededDeadline, finished, deleted bool
	wakes                                        time.Duration
	// disks lists its volumes that must be attached. It does not start for as long as it awaitsDisks.
	disks       []corev1.UniqueVolumeName
	awaitsDisks bool
}

func newKubelets(w *world) *kubelets {
	return &kubelets{world: w, failures: map[string]int{}, silences: map[string]int{}, hasStorage: w.usesStorage()}
}

func (k *kubelets) register(node *corev1.Node) error {
	node = node.DeepCopy()
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, volumeutil.ControllerManagedAttachAnnotation, "true")
	if _, err := k.api.client.CoreV1().Nodes().Create(k.ctx, node, metav1.CreateOptions{}); err != nil {
		return err
	}
	var beat func() error
	beat = func() error {
		k.at(now()+heartbeatPeriod, beat)
		return k.renewLease(node.Name)
	}
	k.post(beat)
	return k.postReady(node.Name)
}

func (k *kubelets) renewLease(node string) error {
	if k.silences[node] > 0 {
		return nil
	}
	leases := k.api.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease, err := leases.Get(k.ctx, node, metav1.GetOptions{})
	if err != nil {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node}}
	}
	lease.Spec.RenewTime = new(metav1.NowMicro())
	_, err = leases.Update(k.ctx, lease, metav1.UpdateOptions{})
	return err
}

func (k *kubelets) postReady(name string) error {
	nodes := k.api.client.CoreV1().Nodes()
	return ignoreGone(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(k.ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		node.Status.Conditions = []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue,
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}}
		_, err = nodes.UpdateStatus(k.ctx, node, metav1.UpdateOptions{})
		return err
	}))
}

// scheduleFailure powers a node off for a time.
func (k *kubelets) scheduleFailure(node string, at, length time.Duration) {
	k.at(at-lastHeartbeat, func() error {
		err := k.renewLease(node)
		k.silences[node]++
		return err
	})
	k.at(at, func() error {
		k.failures[node]++
		return nil
	})
	k.at(at+length, func() error {
		k.failures[node]--
		k.silences[node]--
		if k.failures[node] > 0 {
			return nil
		}
		return k.boot(node)
	})
}

// boot brings back a node, whose containers all died with it.
func (k *kubelets) boot(node string) error {
	if err := k.postReady(node); err != nil {
		return err
	}
	for _, w := range k.pods {
		if w.pod.Spec.NodeName != node {
			continue
		}
		if w.pod.DeletionTimestamp != nil || now() >= w.deadline() || w.started && k.Duration > 0 {
			w.stops = now()
		}
		w.starts, w.ready, w.succeeds = now()+k.StartTime, never, never
		if err := k.sync(w); err != nil {
			return err
		}
	}
	return k.renewLease(node)
}

func (k *kubelets) observe(c change) error {
	if node, ok := c.object.(*corev1.Node); ok {
		return k.syncDisks(node.Name)
	}
	pod, ok := c.object.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" {
		return nil
	}
	i := slices.IndexFunc(k.pods, func(w *podWorker) bool { return w.pod.UID == pod.UID })
	if i < 0 {
		i = len(k.pods)
		k.pods = append(k.pods, &podWorker{admitted: never, starts: never, ready: never, succeeds: never, stops: never})
	}
	w := k.pods[i]
	w.pod = pod
	if c.kind == watch.Deleted {
		w.deleted = true
		k.pods = slices.Delete(k.pods, i, i+1)
	}
	return errors.Join(k.sync(w), k.syncDisks(pod.Spec.NodeName))
}

// sync does whatever is due for a pod, and arranges to be called when more is.
func (k *kubelets) sync(w *podWorker) error {
	pod := w.pod
	if w.deleted || k.failures[pod.Spec.NodeName] > 0 {
		return nil
	}
	if w.finished || isFinished(pod) {
		return k.confirmDeletion(pod)
	}
	if w.admitted == never {
		w.admitted = now()
		w.starts = now() + k.StartTime
		var err error
		w.disks, err = k.disksOf(pod)
		if err != nil {
			return err
		}
		w.awaitsDisks = len(w.disks) > 0
	}
	deadline := w.deadline()
	if w.stops == never && (pod.DeletionTimestamp != nil || now() >= deadline) {
		w.exceededDeadline = now() >= deadline
		w.stops = now()
		if w.started {
			w.stops += stopTime(pod)
		}
	}
	if now() >= min(w.stops, w.succeeds) {
		w.finished = true
		if now() >= w.succeeds && !w.exceededDeadline {
			return k.postStatus(w, corev1.PodSucceeded, false)
		}
		return k.postStatus(w, corev1.PodFailed, false)
	}
	if now() >= w.starts && !w.awaitsDisks {
		w.started = true
		w.starts = never
		w.ready = now() + readyTime(pod)
		if k.Duration > 0 {
			w.succeeds = now() + k.Duration
		}
	}
	k.wakeAtFirst(w, w.starts, w.ready, w.succeeds, w.stops, deadline)
	if !w.started {
		return nil
	}
	return k.postStatus(w, corev1.PodRunning, now() >= w.ready)
}

// deadline is when the pod's activeDeadlineSeconds run out, or never.
func (w *podWorker) deadline() time.Duration {
	if seconds := w.pod.Spec.ActiveDeadlineSeconds; seconds != nil && w.admitted != never {
		return w.admitted + time.Duration(*seconds)*time.Second
	}
	return never
}

func (k *kubelets) wakeAtFirst(w *podWorker, times ...time.Duration) {
	first := never
	for _, at := range times {
		if at > now() {
			first = min(first, at)
		}
	}
	if first != never && first != w.wakes {
		w.wakes = first
		k.at(first, func() error { return k.sync(w) })
	}
}

func (k *kubelets) postStatus(w *podWorker, phase corev1.PodPhase, ready bool) error {
	if w.pod.Status.Phase == phase && podutil.IsPodReady(w.pod) == ready {
		return nil
	}
	pods := k.api.client.CoreV1().Pods(Namespace)
	pod, err := pods.Get(k.ctx, w.pod.Name, metav1.GetOptions{})
	if err != nil || pod.UID != w.pod.UID {
		return ignoreGone(err)
	}
	pod.Status.Phase = phase
	pod.Status.StartTime = &metav1.Time{Time: Epoch.Add(w.admitted)}
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	podutil.UpdatePodCondition(&pod.Status, &condition)
	// The controller that attaches volumes leaves them to a pod that is deleted, for as long as its containers run.
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, State: running}}
	if isFinished(pod) {
		// The Job controller counts its backoff from the time at which the containers ended.
		ended := &corev1.ContainerStateTerminated{FinishedAt: metav1.Now()}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Terminated: ended}},
		}
	}
	_, err = pods.UpdateStatus(k.ctx, pod, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		return k.postStatus(w, phase, ready)
	}
	return ignoreGone(err)
}

// confirmDeletion removes a pod that has stopped, if it was being deleted.
func (k *kubelets) confirmDeletion(pod *corev1.Pod) error {
	if pod.DeletionTimestamp == nil || *pod.DeletionGracePeriodSeconds == 0 {
		return nil
	}
	return ignoreGone(k.api.client.CoreV1().Pods(Namespace).Delete(k.ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      &metav1.Preconditions{UID: new(pod.UID)},
	}))
}

func readyTime(pod *corev1.Pod) time.Duration {
	if probe := pod.Spec.Containers[0].ReadinessProbe; probe != nil {
		return time.Duration(probe.InitialDelaySeconds) * time.Second
	}
	return 0
}

func stopTime(pod *corev1.Pod) time.Duration {
	if lifecycle := pod.Spec.Containers[0].Lifecycle; lifecycle != nil {
		return time.Duration(min(lifecycle.PreStop.Sleep.Seconds, *pod.Spec.TerminationGracePeriodSeconds)) * time.Second
	}
	return 0
}
