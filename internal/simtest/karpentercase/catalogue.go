package karpentercase

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Zones lists those in which every type is offered.
var Zones = []string{"a", "b", "c"}

// SpotDiscount is ksim's default.
const SpotDiscount = 0.6

const awsLabel = "karpenter.k8s.aws/instance-"

type instanceType struct {
	family, arch          string
	cores, memoryMi, gpus int
	price                 float64
}

// types are made up. As with real ones, the prices in a family are in proportion to size, so that sums can tie.
var types = func() (all []instanceType) {
	// These have one core each.
	families := []instanceType{
		{family: "c5", arch: "amd64", memoryMi: 2048, price: 0.0431},
		{family: "m5", arch: "amd64", memoryMi: 4096, price: 0.0487},
		{family: "r5", arch: "amd64", memoryMi: 8192, price: 0.0641},
		{family: "c6", arch: "amd64", memoryMi: 2048, price: 0.0409},
		{family: "m6", arch: "amd64", memoryMi: 4096, price: 0.0467},
		{family: "r6", arch: "amd64", memoryMi: 8192, price: 0.0613},
		{family: "c7", arch: "arm64", memoryMi: 2048, price: 0.0359},
		{family: "m7", arch: "arm64", memoryMi: 4096, price: 0.0397},
	}
	for _, t := range families {
		for cores := 2; cores <= 32; cores *= 2 {
			all = append(all, instanceType{t.family, t.arch, cores, cores * t.memoryMi, 0, float64(cores) * t.price})
		}
	}
	return append(all, instanceType{"g5", "amd64", 4, 16384, 1, 0.571}, instanceType{"g5", "amd64", 16, 65536, 4, 2.693})
}()

func (t instanceType) name() string { return fmt.Sprintf("%s.x%d", t.family, t.cores) }

// amounts is what a node has, or what a pod asks for.
type amounts struct{ cpuMilli, memoryMi, pods, gpus int }

func (a amounts) String() string {
	text := fmt.Sprintf("cpu: %dm, memory: %dMi", a.cpuMilli, a.memoryMi)
	if a.pods > 0 {
		text += fmt.Sprintf(`, pods: "%d"`, a.pods)
	}
	if a.gpus > 0 {
		text += fmt.Sprintf(`, nvidia.com/gpu: "%d"`, a.gpus)
	}
	return "{" + text + "}"
}

func (t instanceType) capacity() amounts {
	return amounts{1000 * t.cores, t.memoryMi, 4 + t.cores, t.gpus}
}

func (t instanceType) allocatable() amounts {
	left := t.capacity()
	left.cpuMilli -= 60 + 5*t.cores
	left.memoryMi -= 300 + t.memoryMi/16
	return left
}

func (t instanceType) labels() map[string]string {
	labels := map[string]string{
		corev1.LabelInstanceTypeStable: t.name(),
		corev1.LabelArchStable:         t.arch,
		corev1.LabelOSStable:           "linux",
		awsLabel + "family":            t.family,
		awsLabel + "category":          t.family[:1],
		awsLabel + "generation":        t.family[1:],
		awsLabel + "cpu":               strconv.Itoa(t.cores),
	}
	if t.gpus > 0 {
		labels[awsLabel+"gpu-count"] = strconv.Itoa(t.gpus)
	}
	return labels
}

// Catalogue returns the instance types of every case, as CSV.
func Catalogue() string {
	var text strings.Builder
	text.WriteString("type,arch,vcpu,memory_mi,allocatable_cpu_m,allocatable_memory_mi,max_pods,gpus,usd_per_hour\n")
	for _, t := range types {
		room := t.allocatable()
		fmt.Fprintf(&text, "%s,%s,%d,%d,%d,%d,%d,%d,%.4f\n",
			t.name(), t.arch, t.cores, t.memoryMi, room.cpuMilli, room.memoryMi, room.pods, t.gpus, t.price)
	}
	return text.String()
}
