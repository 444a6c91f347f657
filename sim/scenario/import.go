package scenario

import (
	"time"

	"github.com/ksim/ksim/internal/input/schema"
)

var importRules = []schema.Rule{schema.Check(checkImport)}

// Import names the Kubernetes objects that are the cluster's state at time 0.
type Import struct {
	Paths     []Path               `key:"paths" required:"" doc:"Files and folders of Kubernetes objects, as YAML or JSON."`
	Duration  *Dist[time.Duration] `key:"duration" doc:"How long an imported pod runs. Absent: for ever."`
	ReadyTime *Dist[time.Duration] `key:"ready_time" doc:"From the start of an imported pod's containers until it is Ready. Absent: its probes' initial delays, or 0."`
	StopTime  *Dist[time.Duration] `key:"stop_time" doc:"From its deletion until it has gone, but at most its grace period. Absent: its preStop sleep, or 0."`
	Metrics   []string             `key:"metrics" doc:"Metrics of single controllers to report, such as workloads.shop/web.pods_started. Those in expect and --metric are reported too."`

	Workloads []ImportedWorkload `key:"workloads"`
}

func checkImport(i *Import, at schema.Cursor) {
	if len(i.Paths) == 0 {
		at.At("paths").Errorf("must name at least one file or folder")
	}
}
