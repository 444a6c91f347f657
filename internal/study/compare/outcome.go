package compare

import (
	"strings"

	"github.com/ksim/ksim/sim/record"
)

// outcome is one run, as a workload or the whole cluster saw it.
type outcome struct {
	read reader
	// vanished counts the pods that were killed, and made counts those that may have replaced them. Neither
	// counts replicas, whose loss has its own metrics: a DaemonSet's pod goes with its node, and is not missed.
	vanished, made float64
}

func (r reader) killed() float64 { return r("pods_preempted") + r("pods_evicted") + r("pods_failed") }

// runFigures is what a comparison reads of a run.
type runFigures struct {
	figures
	// ofReplicas has the scope of each workload that is all replicas.
	ofReplicas map[string]bool
	// importedReplicas is the number wanted at the end. They share their workload with other pods.
	importedReplicas float64
}

func figuresOf(result record.Result) runFigures {
	r := runFigures{figures: index(result.Metrics), ofReplicas: map[string]bool{}}
	for _, set := range result.Availability {
		if strings.Contains(set.Workload, "/") {
			r.importedReplicas += float64(set.Wanted)
		} else {
			r.ofReplicas["workloads."+set.Workload+"."] = true
		}
	}
	return r
}

func (r runFigures) outcome(scope string) outcome {
	o := outcome{read: r.reader(scope)}
	if r.ofReplicas[scope] {
		return o
	}
	o.vanished, o.made = o.read.killed(), o.read("pods_created")
	if scope == "" || scope == "workloads.imported." {
		o.made -= r.importedReplicas
	}
	if scope == "" {
		for set := range r.ofReplicas { // The counts are whole, so their order cannot matter.
			o.vanished -= r.reader(set).killed()
			o.made -= r.reader(set)("pods_created")
		}
	}
	return o
}
