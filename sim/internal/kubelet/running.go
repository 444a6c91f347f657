package kubelet

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// A pod that runs has one timer. It first stands at the moment when the pod is Ready, and then at its end.

// follow sets the timer of a pod whose containers have started.
func (k *kubelets) follow(t task) {
	pod, p := k.lookUp(t)
	if pod == nil {
		return
	}
	at, kind := k.end(pod, p)
	if readyAt := p.startedAt.Add(pod.ReadyTime()); !pod.Ready && readyAt < at {
		at, kind = readyAt, ready
	}
	// An end that lies past that of the clock is still booked, so that the run fails and does not just stop.
	if at != engine.Forever || pod.Duration != state.RunsForever {
		p.next = kind
		p.timer = k.due.At(max(k.Engine.Now(), at), t)
	}
}

// end returns when the kubelet will report that a pod has ended, or engine.Forever, and what it will say.
func (k *kubelets) end(pod *state.Pod, p *progress) (engine.Time, statusKind) {
	exit := engine.Forever
	if pod.Duration != state.RunsForever {
		exit = k.nextRelist(pod.Node, p.startedAt.Add(pod.Duration))
	}
	if pod.Life != nil && pod.Life.Deadline > 0 {
		if deadline := pod.Bound.Add(pod.Life.Deadline - pod.Age); deadline < exit {
			return min(exit, deadline.Add(pod.StopTime())), pastDeadline
		}
	}
	return exit, exited
}

func (k *kubelets) timerFired(t task) {
	// This prefetches more than lookAhead does, since every actor will hear of an exit.
	if next, ok := k.due.Next(); ok {
		k.cluster.Pods.Prefetch(next.pod)
		k.cluster.PrefetchNode(next.node)
	}
	if _, p := k.lookUp(t); p != nil {
		k.send(status{task: t, kind: p.next})
	}
}

// stop ends a deleted pod's containers. They take their stop time, unless they exit by themselves before that.
func (k *kubelets) stop(ref state.PodRef, pod *state.Pod) {
	now := k.Engine.Now()
	at := now
	if p := k.pods.Get(ref); p != nil && (p.started > 0 || pod.Phase == record.PhaseRunning) && !pod.Halted {
		end, _ := k.end(pod, p)
		at = max(now, min(end, now.Add(pod.StopTime())))
	}
	k.reportLater.At(k.noticeOwnWork(pod.Node, at), status{task: k.interrupt(ref, pod), kind: stopped})
}

// noticeOwnWork returns when a kubelet sees that containers which it has started or stopped have done so.
func (k *kubelets) noticeOwnWork(node cluster.NodeID, at engine.Time) engine.Time {
	if k.relistsOnDemand {
		return at
	}
	return k.nextRelist(node, at)
}
