// Package nodeports keeps pods that listen on the same host port apart.
//
// Follows pkg/scheduler/framework/plugins/nodeports/node_ports.go, v1.37.
package nodeports

import (
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/exclusive"
)

// Name is the plugin's name.
const Name = "NodePorts"

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	return exclusive.HostPorts(env.View, podmatch.Port.Conflicts), nil
}
