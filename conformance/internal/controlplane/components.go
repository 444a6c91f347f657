package controlplane

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/kubernetes/pkg/controller/cronjob"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/nodelifecycle"
	"k8s.io/kubernetes/pkg/controller/podgc"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/tainteviction"
	"k8s.io/kubernetes/pkg/controller/ttlafterfinished"
	"k8s.io/kubernetes/pkg/scheduler"
)

// These are kube-controller-manager's defaults.
const (
	nodeMonitorPeriod      = 5 * time.Second
	nodeStartupGracePeriod = time.Minute
	nodeMonitorGracePeriod = 50 * time.Second
	evictionRate           = 0.1
	secondaryEvictionRate  = 0.01
	largeClusterSize       = 50
	unhealthyZoneThreshold = 0.55
	terminatedPodThreshold = 12500
)

// monitorLead keeps the node monitor's passes apart from those of the tainter, which come every 0.1 s. In one instant,
// the tainter could spend its token on a node that its cache still shows as Ready.
const monitorLead = time.Microsecond

// workers is enough for each controller, since no call takes time.
const workers = 1

// startComponents fills the caches of the controllers and the scheduler, waits until start, and then runs them.
func startComponents(ctx context.Context, client kubernetes.Interface, start time.Time, withStorage bool) error {
	factory := informers.NewSharedInformerFactory(client, 0)
	components, err := newControllers(ctx, client, factory)
	if err != nil {
		return err
	}
	if withStorage {
		more, err := newVolumeControllers(ctx, client, factory)
		if err != nil {
			return err
		}
		components = append(components, more...)
	}
	schedulerFactory := scheduler.NewInformerFactory(client, 0, nil)
	// What New starts only keeps up metrics and devices. It would take half of a run's time, so it is stopped.
	setUp, stop := context.WithCancel(ctx)
	defer stop()
	kubeScheduler, err := scheduler.New(setUp, client, schedulerFactory, nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }, scheduler.WithParallelism(1))
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	schedulerFactory.Start(ctx.Done())
	time.Sleep(time.Until(start))
	for _, run := range append(components, kubeScheduler.Run) {
		go run(ctx)
	}
	return nil
}

func newControllers(
	ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory,
) ([]func(context.Context), error) {
	core, apps, batch := factory.Core().V1(), factory.Apps().V1(), factory.Batch().V1()
	pods, nodes := core.Pods(), core.Nodes()

	deployments, deploymentErr := deployment.NewDeploymentController(ctx,
		apps.Deployments(), apps.ReplicaSets(), pods, client)
	replicaSets := replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), pods, client, replicaset.BurstReplicas)
	statefulSets := statefulset.NewStatefulSetController(ctx,
		pods, apps.StatefulSets(), core.PersistentVolumeClaims(), apps.ControllerRevisions(), client)
	daemonSets, daemonErr := daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(),
		pods, nodes, client, flowcontrol.NewBackOff(time.Second, 15*time.Minute))
	jobs, jobErr := job.NewController(ctx, client, pods, batch.Jobs(), nil, nil)
	cronJobs, cronErr := cronjob.NewControllerV2(ctx, batch.Jobs(), batch.CronJobs(), client)
	ttl := ttlafterfinished.New(ctx, batch.Jobs(), client)
	// The mapper is asked only for the scale of an owner that has none, such as a Job. It fails, as the real call does.
	budgets := disruption.NewDisruptionController(ctx, pods, factory.Policy().V1().PodDisruptionBudgets(),
		core.ReplicationControllers(), apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(),
		client, meta.NewDefaultRESTMapper(nil), nil, nil)
	lifecycle, lifecycleErr := nodelifecycle.NewNodeLifecycleController(ctx,
		factory.Coordination().V1().Leases(), pods, nodes, apps.DaemonSets(), client,
		nodeMonitorPeriod-monitorLead, nodeStartupGracePeriod, nodeMonitorGracePeriod,
		evictionRate, secondaryEvictionRate, largeClusterSize, unhealthyZoneThreshold)
	taints, taintErr := tainteviction.New(ctx, client, pods, nodes, "taint-eviction-controller")
	podGC := podgc.NewPodGC(ctx, client, pods, nodes, terminatedPodThreshold)
	if err := errors.Join(deploymentErr, daemonErr, jobErr, cronErr, lifecycleErr, taintErr); err != nil {
		return nil, err
	}

	components := []func(context.Context){lifecycle.Run, taints.Run, podGC.Run}
	for _, run := range []func(context.Context, int){
		deployments.Run, replicaSets.Run, statefulSets.Run, daemonSets.Run, jobs.Run, cronJobs.Run, ttl.Run, budgets.Run,
	} {
		components = append(components, func(ctx context.Context) { run(ctx, workers) })
	}
	return components, nil
}
