package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// An observer notes when a watch first shows each object at each milestone.
type observer struct {
	began time.Time
	mu    sync.Mutex
	first map[milestone]map[string]float64
}

func newObserver() *observer {
	return &observer{began: time.Now(), first: map[milestone]map[string]float64{}}
}

// startObserver watches until ctx ends. It calls fail if a watch cannot be resumed:
// listing again, as an informer does, would give what was missed the wrong time.
func startObserver(ctx context.Context, client kubernetes.Interface, fail func(error)) (*observer, error) {
	// All kinds share etcd's revisions, so one list gives every watch its start.
	pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	o := newObserver()
	for _, open := range []cache.WatchFuncWithContext{
		client.CoreV1().Pods(namespace).Watch,
		client.BatchV1().Jobs(namespace).Watch,
		func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = "reason=SuccessfulCreate"
			return client.CoreV1().Events(namespace).Watch(ctx, options)
		},
	} {
		source := &cache.ListWatch{WatchFuncWithContext: open}
		watcher, err := watchtools.NewRetryWatcherWithContext(ctx, pods.ResourceVersion, source)
		if err != nil {
			return nil, err
		}
		go func() {
			for event := range watcher.ResultChan() {
				if event.Type == watch.Error {
					fail(fmt.Errorf("a watch failed: %w", apierrors.FromObject(event.Object)))
				}
				o.handle(event)
			}
			fail(errors.New("a watch ended"))
		}()
	}
	return o, nil
}

func (o *observer) handle(event watch.Event) {
	switch object := event.Object.(type) {
	case *corev1.Pod:
		o.note(podCreated, object.Name)
		if object.Spec.NodeName != "" {
			o.note(podBound, object.Name)
		}
		if object.Status.Phase == corev1.PodSucceeded {
			o.note(podSucceeded, object.Name)
		}
	case *batchv1.Job:
		if object.Name == canary {
			return
		}
		o.note(jobCreated, object.Name)
		if object.Status.CompletionTime != nil {
			o.note(jobCompleted, object.Name)
		}
		if event.Type == watch.Deleted {
			o.note(jobGone, object.Name)
		}
	case *corev1.Event:
		o.note(podAnnounced, object.InvolvedObject.Name)
	}
}

func (o *observer) note(m milestone, name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.first[m] == nil {
		o.first[m] = map[string]float64{}
	}
	if _, seen := o.first[m][name]; !seen {
		o.first[m][name] = time.Since(o.began).Seconds()
	}
}

func (o *observer) count(m milestone) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.first[m])
}

// await returns once n objects have reached each of the milestones.
func (o *observer) await(ctx context.Context, n int, milestones ...milestone) error {
	for _, m := range milestones {
		err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
			return o.count(m) >= n, nil
		})
		if err != nil {
			return fmt.Errorf("only %d of %d %s", o.count(m), n, m)
		}
	}
	return nil
}

func (o *observer) history() history {
	o.mu.Lock()
	defer o.mu.Unlock()
	h := history{}
	for m, times := range o.first {
		h[m] = slices.Sorted(maps.Values(times))
	}
	return h
}
