// Package simlog writes simulated start-ups as a kubelet up to v1.20 would log them.
package simlog

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

type line struct {
	pod   *startup.Pod
	probe record.Probe
}

func (l line) at() startup.Time { return l.pod.At[l.probe] }

// Write writes one node's log.
func Write(w io.Writer, node startup.Group) error {
	var lines []line
	for _, pod := range node.Pods {
		for probe := range record.NumProbes {
			if pod.At[probe] != 0 {
				lines = append(lines, line{pod, probe})
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.at(), b.at()) })

	out := bufio.NewWriter(w)
	var last time.Time
	for _, l := range lines {
		at := time.Unix(0, int64(l.at())).UTC()
		// A line has no year, so the file's heading returns with each month, as if the log were rotated.
		if at.Year() != last.Year() || at.Month() != last.Month() {
			fmt.Fprintf(out, "Log file created at: %s\nRunning on machine: %s\n"+
				"Binary: simulated by ksim, on a made-up date\n",
				at.Format("2006/01/02 15:04:05"), strings.Join(strings.Fields(node.Node), " "))
		}
		last = at
		fmt.Fprintf(out, "I%s       1 %s\n", at.Format("0102 15:04:05.000000"), l.message())
	}
	return out.Flush()
}

func (l line) message() string {
	p := l.pod
	name := fmt.Sprintf("%s_%s(%s)", p.Name, p.Namespace, p.UID)
	switch l.probe {
	case record.ProbeConfigChange:
		return fmt.Sprintf(`kubelet.go:1] SyncLoop (ADD, "api"): %q`, name)
	case record.ProbeRuntimeManager:
		return fmt.Sprintf(`kuberuntime_manager.go:1] No sandbox for pod %q can be found. Need to start a new one`, name)
	case record.ProbeSandboxPLEG, record.ProbeContainerPLEG:
		return fmt.Sprintf(`generic.go:1] GenericPLEG: %s/%x: non-existent -> running`, p.UID, l.containerID())
	case record.ProbeSandboxSync, record.ProbeContainerSync:
		return fmt.Sprintf(`kubelet.go:1] SyncLoop (PLEG): %q, `+
			`event: &pleg.PodLifecycleEvent{ID:%q, Type:"ContainerStarted", Data:"%x"}`,
			name, p.UID, l.containerID())
	case record.ProbeRunning:
		return fmt.Sprintf(`event.go:1] Event(v1.ObjectReference{Kind:"Pod", Namespace:%q, Name:%q, UID:%q, `+
			`APIVersion:"v1", ResourceVersion:"1", FieldPath:"spec.containers{main}"}): `+
			`type: 'Normal' reason: 'Started' Started container main`,
			p.Namespace, p.Name, p.UID)
	default:
		return fmt.Sprintf(`status_manager.go:1] Status for pod %q updated successfully: `+
			`(1, {Phase:Running Conditions:[]})`, name)
	}
}

func (l line) containerID() [sha256.Size]byte {
	isSandbox := l.probe == record.ProbeSandboxPLEG || l.probe == record.ProbeSandboxSync
	return sha256.Sum256(fmt.Append(nil, l.pod.UID, isSandbox))
}
