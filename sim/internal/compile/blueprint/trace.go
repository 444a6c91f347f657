package blueprint

import (
	"cmp"
	"encoding/binary"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/source"
)

// RDMA is the resource that a trace's pods ask for, in percent of one card.
const RDMA = "rdma"

// traceKind is what the pods of one template share.
type traceKind struct {
	source.Traits
	models   string
	hasClaim bool
}

// RowMaker draws a pod of one of a trace's rows.
type RowMaker func(*source.Pod, engine.Key) state.PodSpec

// ForTrace returns a maker of a trace's pods. Their disks become claims on storage, unless that is nil.
func (c *Compiler) ForTrace(
	id cluster.WorkloadID,
	pods []source.Pod,
	storage *cluster.StorageClass,
) RowMaker {
	kindOf := func(pod *source.Pod) traceKind {
		return traceKind{pod.Traits, strings.Join(pod.GPUModels, "|"), storage != nil && pod.DiskBytes > 0}
	}
	byKind := map[traceKind]*classes{}
	for i := range pods {
		if kind := kindOf(&pods[i]); byKind[kind] == nil {
			byKind[kind] = newClasses(c.Resources, c.traceTemplate(id, &pods[i]))
			if kind.hasClaim {
				byKind[kind].storage = []*cluster.StorageClass{storage}
			}
		}
	}
	return func(pod *source.Pod, key engine.Key) state.PodSpec {
		// A table writes 0 for a request that was not made.
		kind := kindOf(pod)
		asks := size{cpu: cmp.Or(pod.CPUMilli, unset), memory: cmp.Or(pod.MemoryBytes, unset), gpu: pod.GPUMilli}
		if kind.hasClaim {
			asks.volumes = string(binary.AppendVarint(nil, pod.DiskBytes))
		}
		return state.PodSpec{
			Name:     state.Name{Base: pod.Name, Index: state.NoIndex},
			Class:    byKind[kind].get(asks),
			Duration: max(pod.Duration, state.RunsForever),
			Draws:    key.Index(drawRest),
		}
	}
}

func (c *Compiler) traceTemplate(id cluster.WorkloadID, pod *source.Pod) *cluster.Template {
	spec := bareSpec()
	if pod.RDMA > 0 {
		spec.Containers[0].Resources.Requests = corev1.ResourceList{
			RDMA: *resource.NewQuantity(int64(pod.RDMA), resource.DecimalSI),
		}
	}
	namespace := cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	applyLimitRanges(spec, namespace, c.LimitRanges)
	return c.template(cluster.Template{
		Workload: id, Namespace: namespace, Spec: spec, Priority: pod.Priority,
		GPUModels: pod.GPUModels, App: pod.App, MaxPerNode: int(pod.MaxPerNode),
	})
}
