package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// canary names the Job that shows the controllers to be at work. It is not observed.
const canary = "canary"

// bindPods creates pods that take turns at the given requests, and only then starts the scheduler.
func bindPods(cpus ...string) func(context.Context, *cluster, int) error {
	return func(ctx context.Context, c *cluster, n int) error {
		if err := inParallel(ctx, n*len(cpus), func(ctx context.Context, i int) error {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: objectName(i)}, Spec: podSpec(cpus[i%len(cpus)])}
			_, err := c.Client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{})
			return err
		}); err != nil {
			return err
		}
		if err := c.StartClient(ctx, scheduler); err != nil {
			return err
		}
		return c.seen.await(ctx, n, podBound)
	}
}

// expireJobs marks Jobs that have no pods Complete, all at once.
func expireJobs(ctx context.Context, c *cluster, n int) error {
	if err := c.startControllers(ctx); err != nil {
		return err
	}
	api := c.Client.BatchV1().Jobs(namespace)
	jobs := make([]*batchv1.Job, n)
	if err := inParallel(ctx, n, func(ctx context.Context, i int) (err error) {
		jobs[i], err = api.Create(ctx, newPodlessJob(objectName(i)), metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	status := completeStatus(metav1.Now())
	if err := inParallel(ctx, n, func(ctx context.Context, i int) error {
		jobs[i].Status = status
		_, err := api.UpdateStatus(ctx, jobs[i], metav1.UpdateOptions{})
		return err
	}); err != nil {
		return err
	}
	return c.seen.await(ctx, n, jobGone)
}

// runJobs submits Jobs, and once all have started marks their pods Succeeded at once.
func runJobs(ctx context.Context, c *cluster, n int) error {
	if err := c.StartClient(ctx, scheduler); err != nil {
		return err
	}
	if err := c.startControllers(ctx); err != nil {
		return err
	}
	if err := inParallel(ctx, n, func(ctx context.Context, i int) error {
		_, err := c.Client.BatchV1().Jobs(namespace).Create(ctx, newJob(objectName(i)), metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	// Events trail the pods, and spend the Job controller's tokens until the last is sent.
	if err := c.seen.await(ctx, n, podBound, podAnnounced); err != nil {
		return err
	}
	if err := refillBuckets(ctx); err != nil {
		return err
	}
	api := c.Client.CoreV1().Pods(namespace)
	pods, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	succeeded := []byte(`{"status":{"phase":"Succeeded"}}`)
	if err := inParallel(ctx, len(pods.Items), func(ctx context.Context, i int) error {
		_, err := api.Patch(ctx, pods.Items[i].Name, types.MergePatchType, succeeded, metav1.PatchOptions{}, "status")
		return err
	}); err != nil {
		return err
	}
	return c.seen.await(ctx, n, jobGone)
}

// startControllers starts those that Jobs need, and waits until they have deleted one.
// The node controller must stay off: it would evict every pod of a node with no kubelet.
func (c *cluster) startControllers(ctx context.Context) error {
	const controllers = "--controllers=job-controller,ttl-after-finished-controller,garbage-collector-controller"
	if err := c.StartClient(ctx, controllerManager, controllers); err != nil {
		return err
	}
	api := c.Client.BatchV1().Jobs(namespace)
	job := newPodlessJob(canary)
	job.Spec.TTLSecondsAfterFinished = new(int32(0))
	job, err := api.Create(ctx, job, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	job.Status = completeStatus(metav1.Now())
	if _, err := api.UpdateStatus(ctx, job, metav1.UpdateOptions{}); err != nil {
		return err
	}
	if err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		_, err := api.Get(ctx, canary, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	}); err != nil {
		return fmt.Errorf("waiting for the controllers: %w", err)
	}
	return refillBuckets(ctx)
}

// refillBuckets gives idle controllers the time to regain their burst of 30, at 20 a second.
func refillBuckets(ctx context.Context) error {
	select {
	case <-time.After(2 * time.Second):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// inParallel makes n calls, as nearly at once as a small API server takes them.
func inParallel(ctx context.Context, n int, call func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range n {
		group.Go(func() error { return call(ctx, i) })
	}
	return group.Wait()
}
