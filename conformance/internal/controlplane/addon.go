package controlplane

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
)

// Cluster is what an addon, such as an autoscaler, sees of a running case.
type Cluster struct{ w *world }

// Context ends with the case.
func (c *Cluster) Context() context.Context { return c.w.ctx }

// Client calls the API server.
func (c *Cluster) Client() kubernetes.Interface { return c.w.api.client }

// Watch tells of each write as it is stored. tell must not call the API server, or modify the object.
// An addon may call Watch only as it starts.
func (c *Cluster) Watch(tell func(obj runtime.Object, gone bool)) {
	c.w.watches = append(c.w.watches, tell)
}

// After runs a task in turn with the stand-ins. Its error ends the case.
func (c *Cluster) After(delay time.Duration, task func() error) { c.w.at(now()+delay, task) }

// At is After for a time of the case.
func (c *Cluster) At(at time.Duration, task func() error) { c.w.at(at, task) }

// Fail ends the case with an error.
func (c *Cluster) Fail(err error) { c.w.post(func() error { return err }) }

// Evict asks for the eviction of a pod.
func (c *Cluster) Evict(pod string) error { return c.w.api.evict(pod) }

// Boot starts the kubelet of a new node, after a delay.
func (c *Cluster) Boot(node *corev1.Node, delay time.Duration) {
	c.After(delay, func() error { return c.w.kubelets.register(node) })
}

// PowerOff stops a node's kubelet for good.
func (c *Cluster) PowerOff(node string) {
	c.w.post(func() error {
		c.w.kubelets.failures[node]++
		c.w.kubelets.silences[node]++
		return nil
	})
}
