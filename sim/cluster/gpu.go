package cluster

import "math/bits"

// WholeGPU is one device, in the unit of the GPU resource.
const WholeGPU = 1000

// Devices is a set of one node's GPUs, a bit each.
type Devices uint64

// GPURequest is Count devices, with Milli thousandths of each.
type GPURequest struct{ Count, Milli int }

// Shares reports whether the request is for part of one device.
func (r GPURequest) Shares() bool { return r.Count == 1 && r.Milli < WholeGPU }

// GPURequest returns the class's request.
func (c *Class) GPURequest() GPURequest { return SplitGPU(c.Requests[GPU]) }

// SplitGPU turns thousandths of a device into a request: below a whole device, it is a share of one.
func SplitGPU(milli int64) GPURequest {
	return GPURequest{Count: int(milli+WholeGPU-1) / WholeGPU, Milli: int(min(milli, WholeGPU))}
}

// FreeGPUs returns the free thousandths of each of a node's devices. Do not change it.
func (v *View) FreeGPUs(node NodeID) []int16 {
	return v.gpuFree[v.gpuStart[node]:v.gpuStart[node+1]]
}

// PickGPUs chooses devices for a request: for a share, the fitting device with
// least free, and otherwise the first wholly free ones.
func (v *View) PickGPUs(node NodeID, request GPURequest) (Devices, bool) {
	var picked Devices
	missing := request.Count
	least := int16(WholeGPU + 1)
	for i, free := range v.FreeGPUs(node) {
		switch {
		case int(free) < request.Milli:
		case request.Count == 1 && free < least:
			picked = 1 << i
			missing = 0
			least = free
		case missing > 0:
			picked |= 1 << i
			missing--
		}
	}
	return picked, missing == 0
}

func (v *View) devicesFit(node NodeID, devices Devices, milli int) bool {
	free := v.FreeGPUs(node)
	for ; devices != 0; devices &= devices - 1 {
		if int(free[bits.TrailingZeros64(uint64(devices))]) < milli {
			return false
		}
	}
	return true
}

func (s *State) takeDevices(node NodeID, devices Devices, milli int) {
	free := s.FreeGPUs(node)
	for ; devices != 0; devices &= devices - 1 {
		free[bits.TrailingZeros64(uint64(devices))] -= int16(milli)
	}
}
