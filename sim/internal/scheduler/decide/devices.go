package decide

import (
	"fmt"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
)

// heaviestDevicePicker returns the heaviest scorer that picks devices, or one with no weight.
func heaviestDevicePicker(scorers []profile.Scorer) (picker profile.Scorer) {
	for _, s := range scorers {
		if _, picks := s.Scorer.(plugins.DevicePicker); picks && s.Weight > picker.Weight {
			picker = s
		}
	}
	return picker
}

// PickDevices chooses a pod's GPUs on the node that it has been given.
func (d *Decider) PickDevices(pod *plugins.Pod, node cluster.NodeID) (cluster.Devices, error) {
	if pod.Requests[cluster.GPU] == 0 {
		return 0, nil
	}
	request := pod.GPURequest()
	devices, fits := d.view.PickGPUs(node, request)
	picker, picks := d.devicePicker.Scorer.(plugins.DevicePicker)
	if !picks || !fits || !request.Shares() {
		return devices, nil
	}
	i := picker.PickDevice(pod, node)
	if free := d.view.FreeGPUs(node); i < 0 || i >= len(free) || int(free[i]) < request.Milli {
		return 0, fmt.Errorf("plugin %s picked device %d for a share of %d, where the devices have %v free",
			d.devicePicker.Name, i, request.Milli, free)
	}
	return 1 << i, nil
}
