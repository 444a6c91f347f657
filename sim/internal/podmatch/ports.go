package podmatch

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/internal/podspec"
)

// anyAddress is the address of a port that names none.
const anyAddress = "0.0.0.0"

// Port is a port of a node that a pod listens on.
type Port struct {
	Address  string
	Protocol corev1.Protocol
	Number   int32
}

// Conflicts reports whether two pods cannot listen on these ports of one node.
func (a Port) Conflicts(b Port) bool {
	sameAddress := a.Address == b.Address || a.Address == anyAddress || b.Address == anyAddress
	return a.Number == b.Number && a.Protocol == b.Protocol && sameAddress
}

// HostPorts leaves out init containers that end before the pod starts.
func HostPorts(spec *corev1.PodSpec) []Port {
	var ports []Port
	for _, container := range podspec.LastingContainers(spec) {
		for _, p := range container.Ports {
			if spec.HostNetwork { // the API server's default
				p.HostPort = cmp.Or(p.HostPort, p.ContainerPort)
			}
			if p.HostPort > 0 {
				ports = append(ports, Port{
					Address:  cmp.Or(p.HostIP, anyAddress),
					Protocol: cmp.Or(p.Protocol, corev1.ProtocolTCP),
					Number:   p.HostPort,
				})
			}
		}
	}
	return ports
}
