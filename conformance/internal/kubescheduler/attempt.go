package kubescheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clienttesting "k8s.io/client-go/testing"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/ksim/ksim/sim/record"
)

// Attempt is one pod's turn.
type Attempt struct {
	Pod *corev1.Pod

	s       *Scheduler
	info    *framework.QueuedPodInfo
	state   fwk.CycleState
	failure *framework.FitError
}

// Decision is what the scheduler made of a pod.
type Decision struct {
	// Node is empty if the pod fits nowhere, and then Message says why.
	Node, Message string
	Examined      int
}

// Signed reports whether the pod has the signature without which OpportunisticBatching leaves it alone.
func (a *Attempt) Signed() bool { return a.info.PodSignature != nil }

// Decide makes the whole decision, and assumes the pod on its node.
func (a *Attempt) Decide(ctx context.Context) (Decision, error) {
	a.state = framework.NewCycleState()
	result, err := a.s.kube.SchedulePod(ctx, a.s.profile, a.state, a.info)
	if errors.As(err, &a.failure) {
		return Decision{Message: a.failure.Error()}, nil
	} else if err != nil {
		return Decision{}, err
	}
	assumed := a.Pod.DeepCopy()
	assumed.Spec.NodeName = result.SuggestedHost
	a.s.kube.SchedulingQueue.DeleteNominatedPodIfExists(assumed)
	return Decision{Node: result.SuggestedHost, Examined: result.EvaluatedNodes}, a.s.kube.Cache.AssumePod(a.s.log, assumed)
}

// Explain judges every node, in the cluster's order, and scores the feasible ones.
// It returns no verdicts for a pod that is turned away before any node is tried.
func (a *Attempt) Explain(ctx context.Context) ([]record.NodeVerdict, error) {
	profile, state := a.s.profile, framework.NewCycleState()
	allowed, refusal, narrowedBy := profile.RunPreFilterPlugins(ctx, state, a.Pod)
	if refusal.IsRejected() {
		return nil, nil
	} else if !refusal.IsSuccess() {
		return nil, refusal.AsError()
	}
	verdicts := make([]record.NodeVerdict, len(a.s.nodes))
	var feasible []fwk.NodeInfo
	var rows []*record.NodeVerdict
	for i := range verdicts {
		v := &verdicts[i]
		v.Name = a.s.nodes[i].Name
		node, err := a.s.snapshot.Get(v.Name)
		if err != nil {
			return nil, err
		}
		var status *fwk.Status
		if !allowed.AllNodes() && !allowed.NodeNames.Has(v.Name) {
			names := sets.List(narrowedBy)
			reason := fmt.Sprintf("node(s) didn't satisfy plugin(s) %v", names)
			status = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, reason).WithPlugin(names[0])
		} else {
			status = profile.RunFilterPluginsWithNominatedPods(ctx, state, a.Pod, node)
		}
		switch {
		case status.IsSuccess():
			v.Feasible = true
			feasible = append(feasible, node)
			rows = append(rows, v)
		case status.IsRejected():
			v.Plugin, v.Reasons = status.Plugin(), status.Reasons()
		default:
			return nil, status.AsError()
		}
	}
	if len(feasible) == 0 {
		return verdicts, nil
	}
	if status := profile.RunPreScorePlugins(ctx, state, a.Pod, feasible); !status.IsSuccess() {
		return nil, status.AsError()
	}
	scored, status := profile.RunScorePlugins(ctx, state, a.Pod, feasible)
	for i, node := range scored {
		rows[i].Scores, rows[i].Total = map[string]int64{}, new(node.TotalScore)
		for _, score := range node.Scores {
			rows[i].Scores[score.Name] = score.Score
		}
	}
	return verdicts, status.AsError()
}

// Preempt follows a Decide that found no node. It returns the node that the pod is
// nominated to, if any, and the sorted names of the pods that the scheduler deletes.
func (a *Attempt) Preempt(ctx context.Context) (node string, victims []string, err error) {
	deleted := make(chan string)
	a.s.client.PrependReactor("delete", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		deleted <- action.(clienttesting.DeleteAction).GetName()
		return true, nil, nil
	})
	result, status := a.s.profile.RunPostFilterPlugins(ctx, a.state, a.Pod, a.failure.Diagnosis.NodeToStatus)
	// After a refusal, DynamicResources misses the state that it never wrote. The scheduler only logs that.
	refused := a.failure.Diagnosis.PreFilterMsg != ""
	if status.IsRejected() || refused && errors.Is(status.AsError(), fwk.ErrNotFound) {
		return "", nil, nil
	} else if !status.IsSuccess() {
		return "", nil, status.AsError()
	}
	// The deletions run in the background, and only the message says how many to wait for.
	var count int
	format := "preemption: found a potential placement for pod on node " + result.NominatedNodeName +
		", preempting %d victims"
	if _, err := fmt.Sscanf(status.Message(), format, &count); err != nil {
		return "", nil, fmt.Errorf("reading %q: %w", status.Message(), err)
	}
	for range count {
		victims = append(victims, <-deleted)
	}
	slices.Sort(victims)
	return result.NominatedNodeName, victims, nil
}
