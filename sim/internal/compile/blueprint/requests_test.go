package blueprint

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/sim/cluster"
)

func TestAddingUpAgreesWithKubernetes(t *testing.T) {
	asks := func(name corev1.ResourceName, amount string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{name: resource.MustParse(amount)}}
	}
	for name, spec := range map[string]*corev1.PodSpec{
		"bare":     bareSpec(),
		"its own":  {Containers: []corev1.Container{{Resources: asks("cpu", "3")}, {Resources: asks("memory", "1500m")}}},
		"overhead": {Containers: make([]corev1.Container, 2), Overhead: asks("cpu", "250m").Requests},
		"init":     {Containers: make([]corev1.Container, 1), InitContainers: []corev1.Container{{Resources: asks("cpu", "1")}}},
	} {
		c := newClasses(cluster.NewResources(), &cluster.Template{Spec: spec})
		for _, cpu := range []int64{unset, 0, 700, 1300} {
			for _, memory := range []int64{unset, 0, 1 << 30} {
				got, want := c.requests(cpu, memory), c.byKubernetes(cpu, memory)
				if [4]int64(got.Requests) != [4]int64(want.Requests) || got.Scored != want.Scored {
					t.Errorf("%s, with %d and %d: got %v and %v, want %v and %v", name, cpu, memory, got.Requests, got.Scored, want.Requests, want.Scored)
				}
			}
		}
	}
}
