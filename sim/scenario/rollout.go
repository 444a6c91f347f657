package scenario

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/schema"
)

// UpdateStrategy says how a rollout replaces a set's pods.
type UpdateStrategy string

// The strategies, beside "rolling".
const (
	// StrategyRecreate deletes all of a Deployment's old pods before it creates a new one.
	StrategyRecreate UpdateStrategy = "recreate"
	// StrategyOnDelete gives the new template only to pods that replace deleted ones.
	StrategyOnDelete UpdateStrategy = "on-delete"
)

func checkStrategy(w *Workload, at schema.Cursor) {
	switch isDeployment := w.Kind == KindDeployment; {
	case !w.Kind.IsSet():
	case w.Strategy == StrategyRecreate && !isDeployment:
		at.At("strategy").Errorf(`"recreate" is for a deployment; a %s takes "rolling" or "on-delete"`, w.Kind)
	case w.Strategy == StrategyOnDelete && isDeployment:
		at.At("strategy").Errorf(`"on-delete" is for a statefulset or daemonset; a deployment takes "rolling" or "recreate"`)
	case w.Strategy == StrategyOnDelete && w.Partition > 0:
		at.At("partition").Errorf(`is for the strategy "rolling"`)
	case w.Spec.ActiveDeadlineSeconds != nil:
		at.At("spec", "activeDeadlineSeconds").Warnf("has no effect, since the API server refuses it in a %s", w.Kind)
	}
	checkSeconds(&w.Spec, at.At("spec"))
}

func checkSeconds(spec *corev1.PodSpec, at schema.Cursor) {
	if grace := spec.TerminationGracePeriodSeconds; grace != nil && *grace < 0 {
		at.At("terminationGracePeriodSeconds").Errorf("must be at least 0, not %d", *grace)
	}
	if deadline := spec.ActiveDeadlineSeconds; deadline != nil && *deadline < 1 {
		at.At("activeDeadlineSeconds").Errorf("must be at least 1, not %d", *deadline)
	}
}

func checkRollout(e *Event, at schema.Cursor) {
	checkSeconds(&e.Spec, at.At("spec"))
	if e.Spec.NodeName != "" {
		at.At("spec", "nodeName").Errorf("bypasses the scheduler, so a set would replace rejected pods for ever; use nodeSelector")
	}
	if name := bounds.Oversized(&e.Spec); name != "" {
		at.At("spec").Errorf("its requests for %s add up to more than %d, counting CPU in thousandths", name, int64(bounds.Quantity))
	}
}

func checkUpgrade(e *Event, at schema.Cursor) {
	if e.MaxUnavailable != nil && e.MaxUnavailable.isZero() && (e.MaxSurge == nil || e.MaxSurge.isZero()) {
		at.At("max_unavailable").Errorf("must be above 0 unless max_surge is, or the upgrade could take no node")
	}
}
