package scenario

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/internal/input/schema"
)

// checkAnnotations warns of each annotation that the run's autoscaler does not act on.
func checkAnnotations(s *Scenario, at schema.Cursor) {
	var ofPods, ofNodes []string
	switch s.AutoscalerKind() {
	case ClusterAutoscaler:
		ofPods = []string{annotation.SafeToEvict, annotation.SafeToEvictLocalVolumes}
		ofNodes = []string{annotation.ScaleDownDisabled}
	case Karpenter:
		ofPods = []string{annotation.DoNotDisrupt, corev1.PodDeletionCost}
		ofNodes = []string{annotation.DoNotDisrupt}
	}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		warnOfAnnotations(at.At("workloads", w.Name, "annotations"), w.Annotations, ofPods)
	}
	for _, p := range s.Nodes {
		warnOfAnnotations(at.At("nodes", p.Name, "annotations"), p.Annotations, ofNodes)
	}
}

func warnOfAnnotations(at schema.Cursor, annotations map[string]string, known []string) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		value := annotations[key]
		switch here := at.At(key); {
		case !slices.Contains(known, key):
			here.Warnf("has no effect, since nothing in this run reads it")
		case key == corev1.PodDeletionCost:
			if _, err := strconv.ParseInt(value, 10, 32); err != nil {
				here.Errorf(`must be a whole number that fits in 32 bits, such as "100", not %q`, value)
			}
		case key != annotation.DoNotDisrupt, value == "true", value == "false":
		case at.Within("nodes"):
			here.Warnf(`protects a node only if it is "true", not %q`, value)
		default:
			if d, err := time.ParseDuration(value); err != nil || d <= 0 {
				here.Warnf(`protects a pod only if it is "true" or a duration in h, m or s, such as "30m", not %q`, value)
			}
		}
	}
}
