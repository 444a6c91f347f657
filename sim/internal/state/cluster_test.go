package state

import (
	"strings"
	"testing"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// oneNode has 4 cores, 100 bytes, 10 slots and 4 GPUs.
func oneNode() *Cluster {
	return New(cluster.NewResources(), []cluster.Node{{Name: "n", Allocatable: cluster.Amounts{cluster.CPU: 4000, cluster.Memory: 100, cluster.Pods: 10, cluster.GPU: 4 * cluster.WholeGPU}}})
}

func classOf(cpu, gpu int64) *cluster.Class {
	return &cluster.Class{Template: &cluster.Template{}, Requests: cluster.Amounts{cluster.CPU: cpu, cluster.Pods: 1, cluster.GPU: gpu}, Scored: cluster.Compute{CPU: cpu}}
}

func runPod(c *Cluster, class *cluster.Class, devices cluster.Devices) *Pod {
	_, pod := c.Want(PodSpec{Class: class}, 1)
	pod.Node, pod.Devices, pod.Phase = 0, devices, record.PhaseRunning
	pod.Created, pod.Bound, pod.Running = 2, 3, 4
	c.Admit(pod)
	return pod
}

func TestCheckCatchesEachCorruption(t *testing.T) {
	for name, c := range map[string]struct {
		corrupt func(*Cluster, *Pod)
		want    string
	}{
		"a wrong total": {func(c *Cluster, _ *Pod) {
			c.state.Add(0, &cluster.Class{Requests: cluster.Amounts{cluster.Memory: 1, cluster.GPU: 0}}, 0)
		}, "is counted as"},
		"a wrong scored total": {func(c *Cluster, _ *Pod) {
			c.state.Add(0, &cluster.Class{Requests: cluster.Amounts{cluster.GPU: 0}, Scored: cluster.Compute{CPU: 1}}, 0)
		}, "is counted as"},
		"a share that moved":     {func(_ *Cluster, p *Pod) { p.Devices = 0b10 }, "is counted as"},
		"an overbooked node":     {func(c *Cluster, _ *Pod) { runPod(c, classOf(3001, 0), 0) }, "more cpu than it has"},
		"an overbooked device":   {func(c *Cluster, _ *Pod) { runPod(c, classOf(0, 401), 0b1) }, "more gpu than it has"},
		"a share on two devices": {func(_ *Cluster, p *Pod) { p.Devices = 0b11 }, "wrong number of GPUs"},
		"running before bound":   {func(_ *Cluster, p *Pod) { p.Running = 2 }, "out of order"},
		"a node but no binding":  {func(_ *Cluster, p *Pod) { p.Bound = engine.Never }, "without a binding"},
		"finished but counted":   {func(_ *Cluster, p *Pod) { p.Phase = record.PhaseSucceeded }, "should not"},
		"deleted but counted":    {func(_ *Cluster, p *Pod) { p.Deleted = 5 }, "should not"},
		"running but released":   {func(c *Cluster, p *Pod) { c.Release(p) }, "without holding"},
	} {
		state := oneNode()
		pod := runPod(state, classOf(1000, 600), 0b1)
		if err := state.Check(); err != nil {
			t.Fatal(err)
		}
		c.corrupt(state, pod)
		if err := state.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, c.want)
		}
	}
}

func TestAStaleRefFindsNothingInAReusedSlot(t *testing.T) {
	var table Table[int]
	var notes Column[int, string]
	old, value := table.Add()
	*value, *notes.Reset(old) = 7, "old"
	table.Remove(old)
	ref, value := table.Add()
	if ref.slot != old.slot || *value != 0 {
		t.Errorf("the new object has slot %d and value %d, want the old slot, cleared", ref.slot, *value)
	}
	if table.Get(old) != nil || notes.Get(ref) != nil || table.Get(Ref[int]{}) != nil {
		t.Error("a reference found another object's value")
	}
	for range 3 * chunkSize {
		table.Add()
	}
	if table.Get(ref) != value {
		t.Error("the object moved as the table grew")
	}
}

func TestAMapKeepsBothObjectsOfASlot(t *testing.T) {
	var table Table[int]
	var notes Map[int, string]
	old, _ := table.Add()
	*notes.Ensure(old) = "old"
	table.Remove(old)
	ref, _ := table.Add()
	*notes.Ensure(ref) += "new"
	if *notes.Get(old) != "old" || *notes.Get(ref) != "new" {
		t.Errorf("got %q and %q", *notes.Get(old), *notes.Get(ref))
	}
	if notes.Drop(old); notes.Get(old) != nil || *notes.Ensure(ref) != "new" {
		t.Error("dropping the old object did not leave just the new one")
	}
	if notes.Drop(ref); notes.Get(ref) != nil {
		t.Error("the new object outlived its Drop")
	}
}
