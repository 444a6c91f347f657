package exclusive

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// AnyAddress is the address of a port that names none.
const AnyAddress = "0.0.0.0"

// Port is a port of a node that a pod listens on.
type Port struct {
	Address  string
	Protocol corev1.Protocol
	Number   int32
}

// HostPorts returns a filter that keeps pods apart whose host ports conflict.
func HostPorts(view *cluster.View, conflicts func(a, b Port) bool) plugins.Plugin {
	return New(view, "node(s) didn't have free ports for the requested pod ports", hostPorts, conflicts)
}

// hostPorts leaves out init containers that end before the pod starts.
func hostPorts(spec *corev1.PodSpec) []Port {
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	var ports []Port
	for _, container := range append(sidecars, spec.Containers...) {
		for _, p := range container.Ports {
			if spec.HostNetwork { // the API server's default
				p.HostPort = cmp.Or(p.HostPort, p.ContainerPort)
			}
			if p.HostPort > 0 {
				ports = append(ports, Port{
					Address:  cmp.Or(p.HostIP, AnyAddress),
					Protocol: cmp.Or(p.Protocol, corev1.ProtocolTCP),
					Number:   p.HostPort,
				})
			}
		}
	}
	return ports
}
