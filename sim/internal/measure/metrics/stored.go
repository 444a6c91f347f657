package metrics

import (
	"fmt"
	"math"
	"time"

	"github.com/ksim/ksim/internal/catalog/backlog"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

const (
	// etcdQuota is the default of etcd's --quota-backend-bytes, and jobBytes what a minimal finished Job and its pod keep.
	etcdQuota  = 2 << 30
	jobBytes   = 3400
	jobsToFill = float64(etcdQuota / jobBytes)

	// A run gets no warning of etcd if it finished too few Jobs to tell a trend, or if there is a month to spare.
	leastJobsForTrend = 500
	etcdHorizon       = 30 * 24 * time.Hour
)

// stored follows what the API server keeps.
type stored struct {
	objects level
	// Of the Jobs that finished in the measured interval: their number, those with no TTL, and the others' TTLs.
	finished, keptForever, ttlSeconds float64
}

func (r *Recorder) store(objects float64) { r.usage.add(&r.stored.objects, objects) }

func (r *Recorder) retain(job *state.Job) {
	if job.Restored || !r.window.Contains(r.engine.Now()) {
		return
	}
	r.stored.finished++
	if job.Status.TTL == state.NoTTL {
		r.stored.keptForever++
	} else {
		r.stored.ttlSeconds += job.Status.TTL.Seconds()
	}
}

// etcdWarning says when finished Jobs would fill etcd, if they went on as in the measured interval.
func (r *Recorder) etcdWarning(result *record.Result) []string {
	const quota = "etcd's default quota of 2 GiB, at 3.4 kB or more for a Job and its pod, after which it refuses writes"
	kept := r.jobsRetained.Level()
	if kept >= jobsToFill {
		return []string{fmt.Sprintf("%.0f finished Jobs are kept, which is over %s; "+
			"give them a short ttl (ttlSecondsAfterFinished), and see that clean-up keeps up", kept, quota)}
	}
	s := &r.stored
	if s.finished < leastJobsForTrend || !backlog.IsFed(result) {
		return nil
	}
	seconds := (min(result.To, result.End) - result.From).Seconds()
	cleanup, _ := backlog.Of(result, record.FlowCleanup)
	// By Little's law, the Jobs that are within their TTL level off at this number.
	withinTTL := s.ttlSeconds / seconds
	perSecond := s.keptForever/seconds + cleanup.PerSecond
	remedy := "give them a ttl (ttlSecondsAfterFinished)"
	switch {
	case withinTTL >= jobsToFill:
		perSecond = s.finished / seconds
		remedy = "give them a shorter ttl (ttlSecondsAfterFinished)"
	case cleanup.PerSecond > s.keptForever/seconds:
		remedy = "clean-up must go faster"
	}
	left := (jobsToFill - kept) / perSecond
	if left > etcdHorizon.Seconds() {
		return nil
	}
	return []string{fmt.Sprintf("finished Jobs pile up by %.0f an hour, and within about %.0f h would reach %s; %s",
		perSecond*3600, math.Ceil(left/3600), quota, remedy)}
}
