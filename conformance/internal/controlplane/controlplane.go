// Package controlplane runs Kubernetes' real controllers, scheduler and API registry on a virtual clock.
//
// Only etcd, the kubelets, the garbage collector, the storage drivers and kubectl are stand-ins. No call takes any time.
// The package imports nothing of ksim.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Namespace holds all of a case's objects but its nodes.
const Namespace = "default"

// Case is a cluster, and what happens to it.
type Case struct {
	// Objects are created at time 0. The nodes among them are Ready by then.
	Objects []runtime.Object
	Events  []Event
	Until   time.Duration
	// StartTime is how long a kubelet takes to start a pod's containers.
	StartTime time.Duration
	// ProvisionTime is how long a driver takes to make a volume.
	ProvisionTime time.Duration
	// Duration is how long every pod runs before it succeeds. Zero means for ever.
	Duration time.Duration
	// Addons start further controllers before the first write.
	Addons []func(*Cluster) error
	// Leaks is set if some goroutines of theirs cannot be stopped. Those stay blocked for good.
	Leaks bool
}

// Event is one of ksim's events. Workload is the bare name of a controller, and Name that of a pod.
type Event struct {
	At, For        time.Duration
	Do             string
	Workload, Name string
	Node, Zone     string
	Count          int32
	CPU            string
}

// Epoch is ksim's time 0.
var Epoch = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

func init() {
	klog.SetLogger(logr.Discard())
	// The handler that limits the rate of errors read the real clock at start-up, and would sleep for years.
	utilruntime.ErrorHandlers = nil
	// The scheduler listens for a signal. The first call to do so makes channels, which must not belong to a bubble.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	signal.Stop(signals)
}

// Run plays a case. Names, UIDs and ties are random, so two runs may differ.
func Run(t *testing.T, c *Case) (history *History, err error) {
	defer func() {
		if r := recover(); r != nil && (!c.Leaks || !strings.Contains(fmt.Sprint(r), "main bubble goroutine has exited")) {
			panic(r)
		}
	}()
	synctest.Test(t, func(*testing.T) { history, err = run(c) })
	return history, err
}

// world is what surrounds the control plane. Its stand-ins take turns on one goroutine.
type world struct {
	*Case
	ctx       context.Context
	api       *apiServer
	tasks     *workqueue.Typed[*func() error]
	kubelets  *kubelets
	collector *garbageCollector
	cordons   map[string]int
	// watches are those of the addons.
	watches []func(obj runtime.Object, gone bool)
}

func run(c *Case) (*History, error) {
	// The controllers' periods all divide a minute, so each has a pass at time 0.
	time.Sleep(time.Until(Epoch.Add(-time.Minute - time.Second)))
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	w := &world{Case: c, ctx: ctx, tasks: workqueue.NewTyped[*func() error](), cordons: map[string]int{}}
	w.kubelets = newKubelets(w)
	w.collector = newGarbageCollector(w)
	drivers := &provisioner{w, map[types.UID]bool{}}
	defer func() {
		cancel()
		w.tasks.ShutDown()
		// A goroutine that outlived the bubble would panic it.
		time.Sleep(time.Hour)
	}()

	recorder := newRecorder()
	writes, instant := 0, now()
	var err error
	w.api, err = newAPIServer(recorder, func(change change) {
		if now() > instant {
			writes, instant = 0, now()
		}
		writes++
		if writes == maxWrites {
			w.post(func() error { return fmt.Errorf("the control plane is still writing at %v, and may never rest", now()) })
		}
		recorder.observe(change)
		for _, tell := range w.watches {
			tell(change.object, change.kind == watch.Deleted)
		}
		w.post(func() error {
			return errors.Join(w.kubelets.observe(change), w.collector.observe(change), drivers.observe(change))
		})
	})
	if err != nil {
		return nil, err
	}
	for _, addon := range c.Addons {
		if err := addon(&Cluster{w}); err != nil {
			return nil, err
		}
	}
	if err := startComponents(ctx, w.api.client, Epoch.Add(-time.Minute), c.usesStorage()); err != nil {
		return nil, err
	}
	w.schedule()
	w.at(c.Until, func() error { return errEnded })
	for {
		task, _ := w.tasks.Get()
		err := (*task)()
		w.tasks.Done(task)
		if errors.Is(err, errEnded) {
			return recorder.close(), nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// maxWrites in one instant end a case that goes round in circles, which would stop the clock.
const maxWrites = 20_000

var errEnded = errors.New("the case has ended")

func now() time.Duration { return time.Since(Epoch) }

func (w *world) post(task func() error) { w.tasks.Add(&task) }

func (w *world) at(at time.Duration, task func() error) {
	time.AfterFunc(at-now(), func() { w.post(task) })
}

// ignoreGone drops the error of a call whose object was deleted, or replaced by another of its name.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
