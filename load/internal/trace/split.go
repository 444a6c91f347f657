package trace

import (
	"fmt"

	"github.com/ksim/ksim/internal/input"
)

// SplitByGPUs turns each pod that asks for more than so many GPUs into a gang, whose pods share out its
// requests. A gang's pods are alike, so 12 GPUs at 8 a pod become two pods of 6.
func (l *List) SplitByGPUs(file string, most int64) error {
	var firstUneven *input.Error
	uneven, pods := 0, 0
	for i := range l.Pods {
		pod := &l.Pods[i]
		if gpus := pod.GPUMilli / deviceGPU; gpus > most {
			each := most
			for gpus%each != 0 {
				each--
			}
			parts := gpus / each
			if each < most {
				uneven++
			}
			if each < most && firstUneven == nil {
				firstUneven = &input.Error{File: file, Line: pod.Line, Problem: fmt.Sprintf(
					"%d GPUs are no multiple of gpus_per_pod, so they become %d pods of %d", gpus, parts, each)}
			}
			pod.Gang = max(1, pod.Gang) * int(parts)
			pod.GPUMilli = each * deviceGPU
			pod.CPUMilli = divideUp(pod.CPUMilli, parts)
			pod.MemoryBytes = divideUp(pod.MemoryBytes, parts)
			pod.DiskBytes = divideUp(pod.DiskBytes, parts)
		}
		pods += max(1, pod.Gang)
		if pod.Gang > maxGang || pods > maxPods {
			return &input.Error{File: file, Line: pod.Line, Problem: fmt.Sprintf(
				"gpus_per_pod gives more than %d pods in a row, or %d in all, which is the most", maxGang, maxPods)}
		}
	}
	if firstUneven != nil {
		l.Warnings = append(l.Warnings, remark{first: firstUneven, rows: uneven}.String())
	}
	return nil
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
