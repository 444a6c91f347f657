package main

import "fmt"

// growth takes single features to ten times their usual size.
func (b *bench) growth() error {
	tenfold := func(name, scenario string, sets func(times int) []string) pair {
		return pair{name, summaryRun(b.own(scenario), sets(1)...), summaryRun(b.own(scenario), sets(10)...)}
	}
	return b.printPairs("Ten times the size", []pair{
		tenfold("kueue: 900 admitted Jobs to preempt among", "kueue-preemption", func(times int) []string {
			return []string{
				set("nodes.worker.count", 30*times), set("queues.shared.quota.cpu", 900*times),
				set("workloads.load.count", 900*times), set("workloads.urgent.count", 500*times),
			}
		}),
		tenfold("kueue: 20 queues that reclaim, in cohorts of five", "tenants", func(times int) []string {
			return tenants(times, func(i int) string { return fmt.Sprintf(`,cohort="c%d",reclaim="any"`, i/5) })
		}),
		tenfold("easy: 20 queues with quotas", "tenants", func(times int) []string {
			return append(tenants(times, func(int) string { return "" }), "admission.policy=easy")
		}),
		tenfold("Cluster Autoscaler: 10 pools in three zones", "pools", func(times int) (sets []string) {
			for i := range 10 * times {
				sets = append(sets, fmt.Sprintf(`nodes.p%d={count=0,max=300,cpu=%d,memory="128Gi",zones=["a","b","c"]}`, i, 8+i%8))
			}
			return sets
		}),
		tenfold("attach limits: 100 StatefulSets on 100 nodes", "attached", func(times int) []string {
			return []string{set("nodes.worker.count", 100*times), set("workloads.load.copies", 100*times)}
		}),
		tenfold("upgrade: 200 nodes, a tenth at a time", "services", func(times int) []string {
			return append(services(times), `events=[{at="3h",do="upgrade",pool="worker",max_unavailable="10%"}]`)
		}),
		tenfold("events: a drain for each of 200 nodes", "services", func(times int) []string {
			events := "events=["
			for i := range 200 * times {
				events += fmt.Sprintf(`{at="%dm",do="drain",node="worker-%d",for="10m"},`, 200+i, i)
			}
			return append(services(times), events+"]")
		}),
	})
}

func set(key string, value int) string { return fmt.Sprint(key, "=", value) }

func services(times int) []string {
	return []string{set("nodes.worker.count", 200*times), set("workloads.load.copies", 200*times)}
}

// tenants adds 20 queues to every 20 nodes. Half of them get more work than their quota holds.
func tenants(times int, moreKeys func(queue int) string) []string {
	const jobs = `kind="job",count=100,cpu=2,duration={dist="uniform",min="5m",max="15m"}`
	sets := []string{set("nodes.worker.count", 20*times)}
	for i := range 20 * times {
		sets = append(sets,
			fmt.Sprintf(`queues.q%d={quota={cpu=30}%s}`, i, moreKeys(i)),
			fmt.Sprintf(`workloads.w%d={%s,queue="q%d",arrival={process="poisson",rate=0.0%d}}`, i, jobs, i, 1+i%4))
	}
	return sets
}
