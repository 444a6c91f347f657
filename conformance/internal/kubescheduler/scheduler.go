// Package kubescheduler runs the real scheduler over a cluster, one step at a time.
//
// Its informers are filled by hand and never started, so the scheduler sees the
// objects in the order given, and nothing changes behind a test's back.
package kubescheduler

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/ksim/ksim/sim/source"
)

// Scheduler is a kube-scheduler with one profile, default feature gates and a parallelism of 1.
type Scheduler struct {
	kube     *scheduler.Scheduler
	profile  framework.Framework
	snapshot *schedulercache.Snapshot
	client   *fake.Clientset
	nodes    []corev1.Node
	queued   int
	log      logr.Logger
}

// New returns a scheduler that has the cluster's placed pods in its cache and the
// others in its queue. configuration is a KubeSchedulerConfiguration. Cancel ctx to free it.
func New(ctx context.Context, c *source.Cluster, configuration string) (*Scheduler, error) {
	decoded, _, err := scheme.Codecs.UniversalDecoder().Decode([]byte(configuration), nil, nil)
	if err != nil {
		return nil, err
	}
	cfg, ok := decoded.(*config.KubeSchedulerConfiguration)
	if !ok {
		return nil, fmt.Errorf("the configuration is a %T", decoded)
	}
	s := &Scheduler{
		snapshot: schedulercache.NewEmptySnapshot(),
		client:   &fake.Clientset{},
		nodes:    c.Nodes,
		log:      klog.FromContext(ctx),
	}
	factory := informers.NewSharedInformerFactory(s.client, 0)
	s.kube, err = scheduler.New(ctx, s.client, factory, nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} },
		scheduler.WithProfiles(cfg.Profiles...), scheduler.WithPercentageOfNodesToScore(cfg.PercentageOfNodesToScore),
		scheduler.WithNodeInfoSnapshot(s.snapshot), scheduler.WithParallelism(1))
	if err != nil {
		return nil, err
	}
	s.profile = s.kube.Profiles[corev1.DefaultSchedulerName]
	if err := fillAll(factory, c); err != nil {
		return nil, err
	}
	for i := range c.Nodes {
		s.kube.Cache.AddNode(s.log, &c.Nodes[i])
	}
	for i := range c.Pods {
		if pod := &c.Pods[i]; pod.Spec.NodeName == "" {
			s.kube.SchedulingQueue.Add(ctx, pod)
		} else if err := s.kube.Cache.AddPod(s.log, pod); err != nil {
			return nil, err
		}
	}
	s.queued = len(s.kube.SchedulingQueue.PodsInActiveQ())
	return s, nil
}

func fillAll(factory informers.SharedInformerFactory, c *source.Cluster) error {
	core, apps, storage := factory.Core().V1(), factory.Apps().V1(), factory.Storage().V1()
	return errors.Join(
		fill(core.Nodes().Informer(), c.Nodes),
		fill(core.Pods().Informer(), c.Pods),
		fill(core.Namespaces().Informer(), c.Namespaces),
		fill(core.Services().Informer(), c.Services),
		fill(core.PersistentVolumeClaims().Informer(), c.Claims),
		fill(core.PersistentVolumes().Informer(), c.Volumes),
		fill(apps.ReplicaSets().Informer(), c.ReplicaSets),
		fill(storage.StorageClasses().Informer(), c.StorageClasses),
		fill(storage.CSINodes().Informer(), c.CSINodes),
		fill(storage.CSIDrivers().Informer(), c.CSIDrivers),
		fill(storage.CSIStorageCapacities().Informer(), c.Capacities),
		fill(factory.Policy().V1().PodDisruptionBudgets().Informer(), c.Budgets),
	)
}

func fill[T any](informer cache.SharedIndexInformer, objects []T) error {
	for i := range objects {
		if err := informer.GetIndexer().Add(&objects[i]); err != nil {
			return err
		}
	}
	return nil
}

// Next takes the pod at the head of the queue, which is never put back.
func (s *Scheduler) Next() (*Attempt, error) {
	if s.queued == 0 {
		return nil, errors.New("the queue is empty")
	}
	s.queued--
	entity, err := s.kube.NextEntity(s.log)
	if err != nil {
		return nil, err
	}
	info, ok := entity.(*framework.QueuedPodInfo)
	if !ok {
		return nil, fmt.Errorf("the queue holds a %T", entity)
	}
	s.kube.SchedulingQueue.Done(info.Pod.UID)
	return &Attempt{Pod: info.Pod, s: s, info: info}, s.kube.Cache.UpdateSnapshot(s.log, s.snapshot)
}
