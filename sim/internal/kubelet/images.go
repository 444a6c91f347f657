package kubelet

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/record"
)

// puller fetches each image once for each node, which keeps it for good.
type puller struct {
	images map[nodeImage]*pull
	queues []pullQueue // by node; nil if pulls take no time
	pulled *engine.Action[*pull]
	draws  engine.Key
}

type nodeImage struct {
	node cluster.NodeID
	// life tells the machines of one slot apart, so that each starts with none of its images.
	life  int
	image string
}

// pull is the download of one image to one node.
type pull struct {
	nodeImage
	begun, done bool
	waiters     []task
}

// pullQueue holds the pulls of one node.
type pullQueue struct {
	active  int
	waiting pqueue.Ring[*pull]
}

func (k *kubelets) startPuller() {
	if takes, constant := k.config.ImagePullTime.Constant(); constant && takes == 0 {
		return
	}
	k.puller = puller{
		images: map[nodeImage]*pull{},
		queues: make([]pullQueue, len(k.nodes)),
		draws:  k.Draws.Name("pulls"),
		pulled: engine.NewAction(k.Engine, k.finishPull),
	}
}

// pullImages moves a pod on to the runtime once its node has all its images. It asks for one at a time.
func (k *kubelets) pullImages(t task) {
	pod, _ := k.lookUp(t)
	if pod == nil {
		return
	}
	p := k.missingImage(t.node, pod.Class)
	if p == nil {
		k.askForSlot(t, pod)
		return
	}
	p.waiters = append(p.waiters, t)
	if p.begun {
		k.Waits.Work(t.pod, record.StageKubelet, record.CauseKubelet)
		return
	}
	k.Waits.Wait(t.pod, record.StageKubelet, record.CauseKubelet)
	k.beginPulls(t.node)
}

// missingImage returns the pull of the first image that a node lacks, which it queues if that is new.
func (k *kubelets) missingImage(node cluster.NodeID, class *cluster.Class) *pull {
	if k.queues == nil {
		return nil
	}
	for _, container := range slices.Concat(class.Spec.InitContainers, class.Spec.Containers) {
		// A container that names no image has its workload's own. No real image has a space in its name.
		key := nodeImage{node, k.cluster.Life(node), cmp.Or(container.Image, "workload "+strconv.Itoa(int(class.Workload)))}
		if _, has := k.cluster.Nodes()[node].Images[container.Image]; has {
			continue
		}
		if k.images[key] == nil {
			k.images[key] = &pull{nodeImage: key}
			k.queues[node].waiting.Push(k.images[key])
		}
		if !k.images[key].done {
			return k.images[key]
		}
	}
	return nil
}

// beginPulls starts as many of a node's waiting pulls as may run at once.
func (k *kubelets) beginPulls(node cluster.NodeID) {
	q := &k.queues[node]
	for q.active < int(k.config.ParallelPulls) && q.waiting.Len() > 0 {
		q.active++
		p := q.waiting.Pop()
		p.begun = true
		for _, t := range p.waiters {
			if pod, _ := k.lookUp(t); pod != nil {
				k.Waits.Work(t.pod, record.StageKubelet, record.CauseKubelet)
			}
		}
		draw := k.draws.Name(p.image).Index(int(node)).Uniform()
		k.pulled.After(k.config.ImagePullTime.Quantile(draw), p)
	}
}

func (k *kubelets) finishPull(p *pull) {
	waiters := p.waiters
	p.waiters = nil
	p.done = true
	k.queues[p.node].active--
	for _, t := range waiters {
		k.pullImages(t)
	}
	k.beginPulls(p.node)
}
