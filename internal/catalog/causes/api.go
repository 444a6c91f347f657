package causes

import "strconv"

func adviseAPICapacity(r Run) Advice {
	now := "absent"
	if capacity := r.Scenario.API.Capacity; capacity != nil {
		now = r.Spelling.Number(*capacity)
	}
	return remedy("A higher qps would only lengthen its queue. To change it, raise api.capacity (now %s), "+
		"which takes a larger kube-apiserver and etcd.", now)
}

func relaxAPICapacity(r Run) []Relaxation {
	capacity := r.Scenario.API.Capacity
	if capacity == nil {
		return nil
	}
	return []Relaxation{{
		Name: "API server's capacity",
		Kind: Hardware,
		Real: "the CPU of kube-apiserver, its replicas and --max-mutating-requests-inflight, and the disks of etcd",
		Set:  []string{"api.capacity=" + strconv.FormatFloat(hardwareFactor**capacity, 'f', -1, 64)},
	}}
}
