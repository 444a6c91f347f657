package draw

import "strings"

// queues draws an admission policy, and perhaps the queues a and b. A trace's own teams would name others.
func (s *sketch) queues() {
	s.hasQueues = s.chance(0.8) && !strings.Contains(s.toml.String(), `queue = "team"`)
	if s.chance(0.45) {
		s.write(`[admission]
			policy = "<fcfs|easy|sjf|drf|fcfs|easy|sjf|drf|none>"`)
	} else if !s.hasQueues || s.chance(0.8) {
		s.write(`[admission]
			? fair_sharing = true
			<|pods_ready_timeout = "0s"|pods_ready_timeout = "<20s|5m>"<| ;; block_admission = true>>
			? requeue_backoff = "<0s|10s|2h>"
			? requeue_limit = <0|2>
			? qps = <2|20> ;; burst = <1|10>`)
	}
	if !s.hasQueues {
		return
	}
	for _, name := range []string{"a", "b"} {
		s.write("[queues." + name + `]
			quota = { cpu = <1|3|6|40><|, memory = "8Gi"|, pods = 4> }
			? weight = <0|3>
			? order = "<best-effort|strict|strict>"
			? preempt_within = "<never|lower-priority|lower-or-newer-equal-priority>"`)
		s.write(only(s.chance(0.7), `cohort = "all"
			? borrowing_limit = { cpu = <0|2> }
			? lending_limit = { cpu = <0|1> }
			<|reclaim = "<never|lower-priority|any|any>">`))
	}
}

// wholeJobs draws where a workload's Jobs wait, and what the loss of a pod costs them.
func (s *sketch) wholeJobs() {
	s.write(only(s.hasQueues && s.chance(0.9), `queue = "<a|b>"`) + `
		?? estimate = <0.5|3>
		? duration_per = "<pod|job>"
		? on_member_loss = "<replace|restart|restart>"
		? checkpoint_every = "<2s|1m>"`)
}
