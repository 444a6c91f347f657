package bottleneck

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// A setting is relaxed tenfold, which all but removes it. Hardware has to be bought, so it is only doubled.
const settingFactor, hardwareFactor = 10, 2

// Limit is one thing that might hold a run back, and how to relax it.
type Limit struct {
	// Cause is that of the waits which the limit makes. A pair has both, joined by "+".
	Cause string `json:"cause"`
	Name  string `json:"name"`
	// Set lists the overrides that relax it, and Real what they stand for in a real cluster.
	Set  []string `json:"set"`
	Real string   `json:"real"`
}

func (l Limit) with(other Limit) Limit {
	return Limit{l.Cause + "+" + other.Cause, l.Name + " and " + other.Name, slices.Concat(l.Set, other.Set), l.Real + "; " + other.Real}
}

type list []Limit

func (l *list) add(cause record.Cause, name, stands string, sets ...string) {
	if sets = slices.DeleteFunc(sets, func(set string) bool { return set == "" }); len(sets) > 0 {
		*l = append(*l, Limit{cause.String(), name, sets, stands})
	}
}

// more returns the override that raises a number, or "" if that is beyond mattering already.
func more[N int | float64](key string, value N) string {
	const unlimited = 1e8
	if float64(value) >= unlimited {
		return ""
	}
	return key + "=" + strconv.FormatFloat(float64(value)*settingFactor, 'f', -1, 32)
}

// sooner returns the override that shortens a time, or "" if it is 0.
func sooner(key string, d time.Duration) string {
	if d == 0 {
		return ""
	}
	return key + "=" + strings.ReplaceAll((d/settingFactor).String(), "µ", "u")
}

func soonerOnAverage(key string, d *scenario.Dist[time.Duration]) string {
	return sooner(key, engine.Seconds(min(d.Mean()/1e9, 3600)))
}

// limitsOf lists the limits that a scenario has. Its result tells which clients there are, and their real rates.
func limitsOf(sc *scenario.Scenario, result *record.Result) []Limit {
	var l list
	for _, client := range result.Limits {
		l.client(sc, client)
	}
	s, k := &sc.Scheduler, &sc.Kubelet
	l.add(record.CauseSchedulerCPU, "decision time", "the scheduler's CPU, and percentageOfNodesToScore",
		sooner("scheduler.decision_time.base", s.DecisionTime.Base), sooner("scheduler.decision_time.per_node", s.DecisionTime.PerNode))
	if s.Model == scenario.ModelLegacy && !s.Cache {
		l.add(record.CauseSchedulerCPU, "scheduler cache", "the cache that kube-scheduler gained in v1.2", "scheduler.cache=true")
	}
	l.add(record.CauseAPILatency, "API latency", "the speed of kube-apiserver and etcd",
		soonerOnAverage("api.latency", &sc.API.Latency), soonerOnAverage("api.watch_delay", &sc.API.WatchDelay))
	l.add(record.CauseKubelet, "runtime slots", "the starts that the container runtime takes at once", more("kubelet.runtime_slots", k.RuntimeSlots))
	l.add(record.CauseKubelet, "kubelet rate limit", "the kubelet's kubeAPIQPS and kubeAPIBurst", more("kubelet.qps", k.QPS), more("kubelet.burst", k.Burst))
	l.add(record.CauseKubelet, "kubelet start-up", "the container runtime's speed, and the kubelet's relist period",
		soonerOnAverage("kubelet.setup_time", &k.SetupTime), soonerOnAverage("kubelet.sandbox_time", &k.SandboxTime),
		soonerOnAverage("kubelet.container_time", &k.ContainerTime), sooner("kubelet.relist_period", k.RelistPeriod))
	if pull := soonerOnAverage("kubelet.image_pull_time", &k.ImagePullTime); pull != "" {
		l.add(record.CauseKubelet, "image pulls", "the registry's speed, and the kubelet's maxParallelImagePulls", pull, more("kubelet.parallel_pulls", int(k.ParallelPulls)))
	}
	l.hardware(sc.Nodes)
	if made, _ := result.Metrics.Get("volumes_provisioned").Number(); made > 0 {
		l.storage(&sc.Storage)
	}
	return l
}

func (l *list) client(sc *scenario.Scenario, client record.Limit) {
	rate := func(prefix string) []string {
		return []string{more(prefix+"qps", client.QPS), more(prefix+"burst", client.Burst)}
	}
	c := &sc.Controllers
	controller, known := map[string]struct {
		cause   record.Cause
		workers int
		flag    string
	}{
		"job": {record.CauseJobController, c.Job.Workers, "job"}, "cronjob": {record.CauseJobController, c.CronJob.Workers, "cron-job"},
		"ttl": {record.CauseTTLController, c.TTL.Workers, "ttl-after-finished"}, "gc": {record.CauseGarbageCollector, c.GC.Workers, "gc"},
		"deployment":  {record.CauseReplicaController, c.Deployment.Workers, "replicaset"},
		"statefulset": {record.CauseReplicaController, c.StatefulSet.Workers, "statefulset"},
		"daemonset":   {record.CauseReplicaController, c.DaemonSet.Workers, "daemonset"},
		"node":        {record.CauseReplicaController, 0, ""},
	}[client.Name]
	switch prefix := "controllers." + client.Name + "."; {
	case client.Name == record.SchedulerLimit:
		l.add(record.CauseSchedulerQPS, "scheduler rate limit", "kube-scheduler's clientConnection.qps and burst", rate("scheduler.")...)
	case client.Name == record.BindLimit:
		l.add(record.CauseBindLimiter, "bind limiter", "kube-scheduler --bind-pods-qps and --bind-pods-burst", rate("scheduler.bind_")...)
	case known:
		l.add(controller.cause, client.Name+" rate limit", "kube-controller-manager --kube-api-qps and --kube-api-burst", rate(prefix)...)
		if controller.flag != "" {
			l.add(controller.cause, client.Name+" workers", "kube-controller-manager --concurrent-"+controller.flag+"-syncs", more(prefix+"workers", controller.workers))
		}
	}
}

func (l *list) hardware(pools []scenario.NodePool) {
	var counts, sizes, disks []string
	for _, pool := range pools {
		key := "nodes." + pool.Name + "."
		counts = append(counts, fmt.Sprint(key, "count=", hardwareFactor*pool.Count))
		sizes = append(sizes, key+"cpu="+strconv.FormatFloat(hardwareFactor*float64(pool.CPU)/1000, 'f', -1, 64),
			key+"memory="+quantity(hardwareFactor*pool.Memory), fmt.Sprint(key, "pods=", hardwareFactor*pool.Pods))
		for _, name := range slices.Sorted(maps.Keys(pool.Disks)) {
			var larger []string
			for _, size := range pool.Disks[name].Sizes {
				larger = append(larger, quantity(hardwareFactor*size))
			}
			value := larger[0]
			if pool.Disks[name].Raw { // more disks, since a volume may need a whole one
				value = `["` + strings.Join(slices.Repeat(larger, hardwareFactor), `","`) + `"]`
			}
			disks = append(disks, tree.JoinPath([]string{"nodes", pool.Name, "disks", name})+"="+value)
		}
	}
	l.add(record.CauseNodeCapacity, "number of nodes", "the size of each node pool", counts...)
	l.add(record.CauseNodeCapacity, "size of nodes", "the machine type, and the kubelet's maxPods", sizes...)
	l.add(record.CauseDiskCapacity, "size of disks", "the nodes' local disks", disks...)
}

func quantity(bytes scenario.Bytes) string {
	return resource.NewQuantity(int64(bytes), resource.BinarySI).String()
}

func (l *list) storage(s *scenario.Storage) {
	l.add(record.CauseProvisioner, "provisioner workers", "the CSI provisioner's --worker-threads", more("storage.workers", s.Workers))
	l.add(record.CauseProvisioner, "time to make a volume", "the storage driver's speed", soonerOnAverage("storage.provision_time", &s.ProvisionTime))
	l.add(record.CauseDiskCapacity, "disk report delay", "how often nodes report their free space", soonerOnAverage("storage.report_delay", &s.ReportDelay))
	if !s.Reserve {
		l.add(record.CauseDiskCapacity, "no reservations", "a storage plugin that reserves space, such as Open-Local", "storage.reserve=true")
	}
}
