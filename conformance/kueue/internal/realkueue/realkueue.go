// Package realkueue runs sigs.k8s.io/kueue v0.19.2 on a virtual clock: its scheduler, all its core controllers and its
// integration of batch Jobs, set up as cmd/kueue does with the default configuration.
//
// The API server, the webhooks and the Job controller with its pods are stand-ins. One feature gate is not at its
// default, so that Kueue writes a status with a merge patch and not by server-side apply.
package realkueue

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/log"
	config "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	qcache "sigs.k8s.io/kueue/pkg/cache/queue"
	schdcache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/controller/jobframework"
	"sigs.k8s.io/kueue/pkg/controller/jobs/job"
	"sigs.k8s.io/kueue/pkg/dra"
	"sigs.k8s.io/kueue/pkg/features"
	"sigs.k8s.io/kueue/pkg/resources"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"
)

var (
	scheme     = runtime.NewScheme()
	restMapper = meta.NewDefaultRESTMapper(nil)
)

func init() {
	log.SetLogger(logr.Discard())
	utilruntime.Must(errors.Join(
		corev1.AddToScheme(scheme), batchv1.AddToScheme(scheme), nodev1.AddToScheme(scheme), kueue.AddToScheme(scheme),
		utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{
			string(features.WorkloadRequestUseMergePatch): true,
		}),
	))
	// A merge patch can meet a conflict where an apply would not, so the second try must take no time.
	retry.DefaultRetry.Duration = 0
	restMapper.Add(batchv1.SchemeGroupVersion.WithKind("Job"), meta.RESTScopeNamespace)
}

// cluster is one run's Kueue and its stand-ins. Only the test's own goroutine may call its methods.
type cluster struct {
	t      *testing.T
	ctx    context.Context
	store  *store
	queues *qcache.Manager
	loop   *loop
	jobs   *jobController
	// wake is signalled by whatever Kueue does of its own accord.
	wake    chan struct{}
	history *history
}

// withCluster starts Kueue in a bubble, creates the queues of a case, and calls use.
func withCluster(t *testing.T, c *Case, idleCycles func() int, use func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		k := &cluster{t: t, ctx: ctx, wake: make(chan struct{}, 1)}
		k.store = newStore(k.signal)
		k.loop = newLoop(k, idleCycles)
		k.start(c)
		k.jobs = newJobController(k)
		k.history = newHistory(k)
		for _, obj := range queueObjects(c) {
			k.must(k.store.Create(ctx, obj))
			k.settle()
		}
		// New queues ask for a retry of what is parked, which must be over before the first Job comes.
		k.runUntil(time.Now().Add(2 * time.Second))
		k.history.start = time.Now()
		use(k)
	})
}

func (k *cluster) start(c *Case) {
	cfg := &config.Configuration{
		Namespace:        new(config.DefaultNamespace),
		FairSharing:      c.FairSharing,
		WaitForPodsReady: c.WaitForPodsReady.DeepCopy(),
	}
	config.SetDefaults_Configuration(cfg)
	cfg.LeaderElection = nil
	cfg.WaitForPodsReady.BlockAdmission = &c.BlockAdmission
	ageFrom := *cfg.WaitForPodsReady.RequeuingStrategy.Timestamp
	mgr := &storeManager{store: k.store}
	recorder := mgr.GetEventRecorder("")
	formatter := resources.NewResourceFormatter()
	preemptions := expectations.New()
	devices := dra.NewExtendedResourceCache()

	cache := schdcache.New(k.store,
		schdcache.WithPodsReadyTracking(c.BlockAdmission),
		schdcache.WithFairSharing(c.FairSharing != nil),
		schdcache.WithResourceFormatter(formatter))
	requeuer := qcache.NewRequeuer()
	k.queues = qcache.NewManager(k.store, cache, requeuer,
		qcache.WithPodsReadyRequeuingTimestamp(ageFrom),
		qcache.WithPreemptionExpectations(preemptions),
		qcache.WithDRABackedResources(devices),
		qcache.WithResourceFormatter(formatter))
	k.must(errors.Join(indexer.Setup(k.ctx, k.store), job.SetupIndexes(k.ctx, k.store), mgr.Add(requeuer)))

	_, err := core.SetupControllers(mgr, k.queues, cache, cfg, core.SetupControllersOpts{
		PreemptionExpectations: preemptions,
		DRAMapper:              dra.NewResourceMapper(),
		DRABackedResources:     devices,
		ResourceFormatter:      formatter,
	})
	k.must(err)
	jobs, err := job.NewReconciler(k.ctx, k.store, k.store, recorder,
		jobframework.WithWaitForPodsReady(cfg.WaitForPodsReady),
		jobframework.WithManagerName(constants.KueueName),
		jobframework.WithCache(cache),
		jobframework.WithQueues(k.queues))
	k.must(err)
	k.must(jobs.SetupWithManager(mgr))
	k.must(mgr.Add(scheduler.New(k.queues, cache, k.store, recorder,
		scheduler.WithPodsReadyRequeuingTimestamp(ageFrom),
		scheduler.WithFairSharing(c.FairSharing),
		scheduler.WithPreemptionExpectations(preemptions),
		scheduler.WithResourceFormatter(formatter))))

	go k.queues.CleanUpOnContext(k.ctx)
	go cache.CleanUpOnContext(k.ctx)
	ctx := log.IntoContext(k.ctx, logr.New(k.loop))
	for _, runnable := range mgr.runnables {
		go func() {
			if err := runnable.Start(ctx); err != nil {
				k.t.Error(err)
			}
		}()
		// One after the other, so that they hear of each event in the same order in every run.
		synctest.Wait()
	}
}

func (k *cluster) signal() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// settle lets the controllers do all that takes no time, one watch event after the other.
func (k *cluster) settle() {
	synctest.Wait()
	for k.store.deliver() {
		synctest.Wait()
	}
}

// runUntil lets time pass. It stops early if Kueue has begun to loop.
func (k *cluster) runUntil(end time.Time) {
	for !k.history.looping {
		k.settle()
		if k.jobs.runDue() || k.loop.release() {
			continue
		}
		if !time.Now().Before(end) {
			return
		}
		select {
		case <-k.wake:
		case <-time.After(time.Until(k.jobs.nextDue(end))):
		}
	}
}

func (k *cluster) must(err error) {
	if err != nil {
		k.t.Fatal(err)
	}
}
