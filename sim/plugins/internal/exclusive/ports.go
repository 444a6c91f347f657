package exclusive

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/plugins"
)

// HostPorts returns a filter that keeps pods apart whose host ports conflict.
func HostPorts(view *cluster.View, conflicts func(a, b podmatch.Port) bool) plugins.Plugin {
	return New(view, "node(s) didn't have free ports for the requested pod ports", podmatch.HostPorts, conflicts)
}
