package podspec_test

import (
	"math"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/internal/podspec"
)

func TestGracePeriod(t *testing.T) {
	for name, c := range map[string]struct {
		seconds *int64
		want    time.Duration
	}{
		"absent":   {nil, 30 * time.Second},
		"zero":     {new(int64(0)), 0},
		"given":    {new(int64(90)), 90 * time.Second},
		"negative": {new(int64(-5)), 0},
		"endless":  {new(int64(math.MaxInt64)), math.MaxInt64},
	} {
		if got := podspec.GracePeriod(&corev1.PodSpec{TerminationGracePeriodSeconds: c.seconds}); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlySidecarsOutlastTheStart(t *testing.T) {
	spec := &corev1.PodSpec{
		InitContainers: []corev1.Container{
			{Name: "migrate"},
			{Name: "proxy", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
			{Name: "fetch", RestartPolicy: new(corev1.ContainerRestartPolicyOnFailure)},
		},
		Containers: []corev1.Container{{Name: "app"}},
	}
	var got []string
	for _, c := range podspec.LastingContainers(spec) {
		got = append(got, c.Name)
	}
	if want := []string{"proxy", "app"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
