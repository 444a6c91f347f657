package resourcequota

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// refusal is one way in which one key of a quota forbids a pod. It implements apiserver.Refusal.
type refusal struct {
	plugin *plugin
	row    record.QuotaRefusal
	// text leaves out the amounts that change, so that pods which wait for the same have one reason.
	text string
	held timeline.Gauge
	// isGiven is set once it has held a pod, and lost counts the pods that nobody tried again.
	isGiven bool
	lost    int
}

func (p *plugin) newRefusal(quota *corev1.ResourceQuota, key corev1.ResourceName, isUnstated bool) *refusal {
	hard := quota.Spec.Hard[key]
	row := record.QuotaRefusal{
		Quota: quota.Namespace + "/" + quota.Name, Resource: string(key), Hard: hard.String(), IsUnstated: isUnstated,
	}
	r := &refusal{plugin: p, row: row, text: fmt.Sprintf("exceeded ResourceQuota %s: %s is limited to %s", row.Quota, key, row.Hard)}
	if isUnstated {
		r.text = fmt.Sprintf("failed ResourceQuota %s: every container must specify %s", row.Quota, key)
	}
	p.refusals = append(p.refusals, r)
	return r
}

func (r *refusal) Error() string  { return r.text }
func (r *refusal) String() string { return r.text }
func (r *refusal) Lose()          { r.lost++ }

func (r *refusal) Hold(ref state.PodRef) {
	r.isGiven = true
	r.plugin.hold(ref, r)
	r.plugin.Waits.Wait(ref, record.StageCreate, record.CauseQuota)
}

// hold changes what a pod is refused for, which is nothing if that is nil.
func (p *plugin) hold(ref state.PodRef, by *refusal) {
	held := p.pods.Get(ref)
	if held == nil {
		return
	}
	now := p.Measured.Clip(p.Engine.Now())
	if held.heldBy != nil {
		held.heldBy.held.Add(now, -1)
		p.Waits.Explain(ref, nil)
	}
	held.heldBy = by
	if by != nil {
		by.held.Add(now, 1)
		p.Waits.Explain(ref, by)
	}
}

func (p *plugin) tables(result *record.Result) {
	for _, r := range p.refusals {
		if r.isGiven {
			r.row.Held = max(0, r.held.Area(p.Measured.Clip(p.Engine.Now()))) / float64(time.Second)
			result.QuotaRefusals = append(result.QuotaRefusals, r.row)
		}
	}
}

func (p *plugin) warnings(*record.Result) []string {
	var warnings []string
	for _, r := range p.refusals {
		if r.lost > 0 {
			warnings = append(warnings, fmt.Sprintf("%s; of the pods that have no controller to try again, "+
				"it refused %d, which never ran; a Job's pods would have waited", r.text, r.lost))
		}
	}
	return warnings
}
