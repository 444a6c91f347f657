package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/ksim/ksim/conformance/internal/kubescheduler"
	"github.com/ksim/ksim/sim/source"
)

const (
	baselineFlag  = "baseline"
	baselineNodes = 5000
	baselinePods  = 5000
	defaultConfig = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
)

// measureBaseline runs this program again. A child's peak memory starts from its
// parent's, so kube-scheduler's heap must stay out of the process that starts ksim.
func measureBaseline() (podsPerCPUSecond float64, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	command := exec.Command(self, "-"+baselineFlag)
	command.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=800")
	command.Stderr = os.Stderr
	out, err := command.Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
}

// printBaseline counts only the loop: taking a pod from the queue, the snapshot, the decision, and assuming the pod.
func printBaseline() error {
	ctx := klog.NewContext(context.Background(), logr.Discard())
	s, err := kubescheduler.New(ctx, plainCluster(), defaultConfig)
	if err != nil {
		return err
	}
	before, err := cpuTime()
	if err != nil {
		return err
	}
	for range baselinePods {
		attempt, err := s.Next()
		if err != nil {
			return err
		}
		decision, err := attempt.Decide(ctx)
		if err != nil || decision.Node == "" {
			return errors.Join(fmt.Errorf("kube-scheduler placed no pod: %s", decision.Message), err)
		}
	}
	after, err := cpuTime()
	if err != nil {
		return err
	}
	fmt.Println(baselinePods / (after - before).Seconds())
	return nil
}

// cpuTime returns what this process has used so far.
func cpuTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}

// plainCluster has the nodes and pods of plain.toml.
func plainCluster() *source.Cluster {
	c := &source.Cluster{}
	room := corev1.ResourceList{
		"cpu":    resource.MustParse("32"),
		"memory": resource.MustParse("128Gi"),
		"pods":   resource.MustParse("110"),
	}
	zones := []string{"a", "b", "c"}
	for i := range baselineNodes {
		name := fmt.Sprint("worker-", i)
		labels := map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zones[i%len(zones)]}
		c.Nodes = append(c.Nodes, corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
			Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
		})
	}
	requests := corev1.ResourceList{"cpu": resource.MustParse("1"), "memory": resource.MustParse("2Gi")}
	for i := range baselinePods {
		name := fmt.Sprint("load-", i)
		c.Pods = append(c.Pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault, UID: types.UID(name)},
			Spec: corev1.PodSpec{
				SchedulerName: corev1.DefaultSchedulerName,
				Containers: []corev1.Container{{
					Name:      "main",
					Image:     "app",
					Resources: corev1.ResourceRequirements{Requests: requests},
				}},
			},
		})
	}
	return c
}
