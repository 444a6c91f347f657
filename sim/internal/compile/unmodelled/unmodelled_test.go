package unmodelled_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/internal/compile/unmodelled"
	"github.com/ksim/ksim/sim/scenario"
)

func TestFields(t *testing.T) {
	claim := []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "c"},
	}}}
	for name, c := range map[string]struct {
		spec     corev1.PodSpec
		imported bool
		want     []string
	}{
		"a default":      {spec: corev1.PodSpec{DNSPolicy: corev1.DNSClusterFirst, SecurityContext: &corev1.PodSecurityContext{}}},
		"another value":  {spec: corev1.PodSpec{DNSPolicy: corev1.DNSNone}, want: []string{"dnsPolicy"}},
		"a claim":        {spec: corev1.PodSpec{Volumes: claim}, want: []string{"volumes.persistentVolumeClaim"}},
		"imported claim": {spec: corev1.PodSpec{Volumes: claim}, imported: true},
		"each field once": {
			spec: corev1.PodSpec{
				Containers:     []corev1.Container{{Name: "a", TTY: true}, {Image: "b", TTY: true}},
				InitContainers: []corev1.Container{{Name: "i", WorkingDir: "/"}},
			},
			want: []string{"containers.tty", "initContainers.workingDir"},
		},
	} {
		if got := unmodelled.Fields(&scenario.Scenario{}, &c.spec, c.imported); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
