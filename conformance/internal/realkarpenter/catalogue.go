package realkarpenter

import (
	"encoding/csv"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
	"sigs.k8s.io/karpenter/pkg/utils/resources"
)

// The labels by which AWS's provider describes a type.
const (
	labelCategory   = "karpenter.k8s.aws/instance-category"
	labelFamily     = "karpenter.k8s.aws/instance-family"
	labelGeneration = "karpenter.k8s.aws/instance-generation"
	labelCPU        = "karpenter.k8s.aws/instance-cpu"
	labelGPUCount   = "karpenter.k8s.aws/instance-gpu-count"
)

func init() {
	v1.WellKnownLabels.Insert(labelCategory, labelFamily, labelGeneration, labelCPU, labelGPUCount)
}

// Catalogue is what the cloud sells. Each type is offered in each zone, both on demand and as spot.
type Catalogue []*cloudprovider.InstanceType

// ReadCatalogue takes the CSV that ksim does. Each name must begin with a letter and a digit, as m6i.large does.
func ReadCatalogue(text string, zones []string, spotDiscount float64) (Catalogue, error) {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return nil, err
	}
	var catalogue Catalogue
	for _, cells := range rows[1:] {
		row := map[string]string{}
		for i, column := range rows[0] {
			row[column] = cells[i]
		}
		price, err := strconv.ParseFloat(row["usd_per_hour"], 64)
		if err != nil {
			return nil, err
		}
		t := newInstanceType(row, zones)
		for _, zone := range zones {
			t.Offerings = append(t.Offerings,
				offering(zone, v1.CapacityTypeOnDemand, price),
				offering(zone, v1.CapacityTypeSpot, price*(1-spotDiscount)))
		}
		catalogue = append(catalogue, t)
	}
	return catalogue, nil
}

func newInstanceType(row map[string]string, zones []string) *cloudprovider.InstanceType {
	family, _, _ := strings.Cut(row["type"], ".")
	requirements := scheduling.NewLabelRequirements(map[string]string{
		corev1.LabelInstanceTypeStable: row["type"],
		corev1.LabelArchStable:         row["arch"],
		corev1.LabelOSStable:           "linux",
		labelFamily:                    family,
		labelCategory:                  family[:1],
		labelGeneration:                family[1:2],
		labelCPU:                       row["vcpu"],
	})
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(row["vcpu"]),
		corev1.ResourceMemory: resource.MustParse(row["memory_mi"] + "Mi"),
	}
	reserved := resources.Subtract(capacity, corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(row["allocatable_cpu_m"] + "m"),
		corev1.ResourceMemory: resource.MustParse(row["allocatable_memory_mi"] + "Mi"),
	})
	capacity[corev1.ResourcePods] = resource.MustParse(row["max_pods"])
	gpus := scheduling.NewRequirement(labelGPUCount, corev1.NodeSelectorOpDoesNotExist)
	if row["gpus"] != "0" {
		gpus.Insert(row["gpus"])
		capacity["nvidia.com/gpu"] = resource.MustParse(row["gpus"])
	}
	requirements.Add(
		gpus,
		scheduling.NewRequirement(corev1.LabelTopologyZone, corev1.NodeSelectorOpIn, zones...),
		scheduling.NewRequirement(v1.CapacityTypeLabelKey, corev1.NodeSelectorOpIn, v1.CapacityTypeOnDemand, v1.CapacityTypeSpot),
	)
	return &cloudprovider.InstanceType{
		Name:         row["type"],
		Requirements: requirements,
		Capacity:     capacity,
		Overhead:     &cloudprovider.InstanceTypeOverhead{KubeReserved: reserved},
	}
}

func offering(zone, capacityType string, price float64) *cloudprovider.Offering {
	labels := map[string]string{corev1.LabelTopologyZone: zone, v1.CapacityTypeLabelKey: capacityType}
	return &cloudprovider.Offering{Requirements: scheduling.NewLabelRequirements(labels), Price: price, Available: true}
}
