package causes

import (
	"cmp"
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

const (
	// A setting is relaxed tenfold, which all but removes it.
	settingFactor = 10
	// Hardware has to be bought, so it is only doubled.
	hardwareFactor = 2
	// unlimited is too high for a setting to matter.
	unlimited = 1e8
)

// Kind says what it takes to lift a limit in a real cluster.
type Kind string

const (
	// Setting is a flag or a field, which costs nothing to change.
	Setting Kind = "setting"
	// Hardware has to be bought.
	Hardware Kind = "hardware"
	// Speed is how fast a component works, which no setting decides.
	Speed Kind = "speed"
)

// Relaxation is one limit that might hold a run back, and how to lift it.
type Relaxation struct {
	// Cause is that of the waits which the limit makes.
	Cause record.Cause
	Name  string
	// Kind may be left empty for a Setting, which Relaxations then fills in.
	Kind Kind
	// Real is what the overrides stand for in a real cluster.
	Real string
	// Set lists the overrides, as --set takes them.
	Set []string
}

// Relaxations lists the limits of a run: those of its API clients, and then the rest by cause.
func Relaxations(r Run) []Relaxation {
	var all []Relaxation
	for _, client := range r.Result.Limits {
		all = append(all, relaxClient(client)...)
	}
	all = append(all, relaxManager(r)...)
	for cause := range record.NumCauses {
		if relax := Of(cause).relax; relax != nil {
			all = append(all, dueTo(cause, relax(r)...)...)
		}
	}
	for i := range all {
		all[i].Kind = cmp.Or(all[i].Kind, Setting)
	}
	return slices.DeleteFunc(all, func(x Relaxation) bool { return len(x.Set) == 0 })
}

func dueTo(cause record.Cause, relaxations ...Relaxation) []Relaxation {
	for i := range relaxations {
		relaxations[i].Cause = cause
	}
	return relaxations
}

// more returns the override that raises a number, or none if that is too high to matter already.
func more[N int | float64](key string, value N) []string {
	if float64(value) >= unlimited {
		return nil
	}
	return []string{key + "=" + raised(value)}
}

func raised[N int | float64](value N) string { return spell(float64(value) * settingFactor) }

func spell(x float64) string { return strconv.FormatFloat(x, 'f', -1, 32) }

// sooner returns the override that shortens a time, or none if that is 0.
func sooner(key string, d time.Duration) []string {
	if d == 0 {
		return nil
	}
	return []string{key + "=" + strings.ReplaceAll((d/settingFactor).String(), "µ", "u")}
}

// soonerOnAverage is sooner for a distribution's mean. A heavy tail can make that endless, so it is capped.
func soonerOnAverage(key string, d *scenario.Dist[time.Duration]) []string {
	return sooner(key, engine.Seconds(min(d.Mean()/1e9, time.Hour.Seconds())))
}

// relaxClient starts from the rates that the run had, which a scheduler configuration may have set.
func relaxClient(client record.Limit) []Relaxation {
	rate := func(prefix string) []string {
		return slices.Concat(more(prefix+"qps", client.QPS), more(prefix+"burst", client.Burst))
	}
	realRate := func(template string) string { return fmt.Sprintf(template, raised(client.QPS), raised(client.Burst)) }
	switch client.Name {
	case record.SchedulerLimit:
		return dueTo(record.CauseSchedulerQPS, Relaxation{
			Name: "scheduler rate limit",
			Real: realRate("kube-scheduler's clientConnection.qps: %s and burst: %s"),
			Set:  rate("scheduler."),
		})
	case record.BindLimit:
		return dueTo(record.CauseBindLimiter, Relaxation{
			Name: "bind limiter",
			Real: realRate("kube-scheduler --bind-pods-qps=%s --bind-pods-burst=%s"),
			Set:  rate("scheduler.bind_"),
		})
	case record.ProvisionerLimit:
		return dueTo(record.CauseProvisioner, Relaxation{
			Name: "provisioner rate limit",
			Real: realRate("external-provisioner --kube-api-qps=%s --kube-api-burst=%s"),
			Set:  rate("storage."),
		})
	case kueueLimit:
		return dueTo(record.CauseJobController, Relaxation{
			Name: "Kueue rate limit",
			Real: realRate("Kueue's clientConnection.qps: %s and burst: %s"),
			Set:  rate("admission."),
		})
	case record.CapacityLimit:
		return dueTo(record.CauseDiskCapacity, Relaxation{
			Name: "capacity report rate limit",
			Real: realRate("external-provisioner --kube-api-capacity-qps=%s --kube-api-capacity-burst=%s"),
			Set:  rate("storage.report_"),
		})
	}
	return nil
}

func relaxDecisions(r Run) []Relaxation {
	s := &r.Scenario.Scheduler
	found := []Relaxation{{
		Name: "decision time",
		Kind: Speed,
		Real: "the speed of the scheduler's CPU",
		Set: slices.Concat(
			sooner("scheduler.decision_time.base", s.DecisionTime.Base),
			sooner("scheduler.decision_time.per_node", s.DecisionTime.PerNode),
		),
	}}
	const leastToScore = 5 // kube-scheduler's own choice never goes below this.
	if now := s.PercentageOfNodesToScore; s.Model != scenario.ModelLegacy && (now == nil || *now == 0 || *now > leastToScore) {
		found = append(found, Relaxation{
			Name: "share of nodes to score",
			Real: fmt.Sprint("kube-scheduler's percentageOfNodesToScore: ", leastToScore),
			Set:  []string{fmt.Sprint("scheduler.percentage_of_nodes_to_score=", leastToScore)},
		})
	}
	if s.Model == scenario.ModelLegacy && !s.Cache {
		found = append(found, Relaxation{
			Name: "scheduler cache",
			Real: "the cache that kube-scheduler gained in v1.2",
			Set:  []string{"scheduler.cache=true"},
		})
	}
	return found
}

func relaxAPI(r Run) []Relaxation {
	api := &r.Scenario.API
	return []Relaxation{{
		Name: "API latency",
		Kind: Speed,
		Real: "the speed of kube-apiserver and etcd",
		Set: slices.Concat(
			soonerOnAverage("api.latency", &api.Latency),
			soonerOnAverage("api.watch_delay", &api.WatchDelay),
		),
	}}
}

func relaxKubelets(r Run) []Relaxation {
	k := &r.Scenario.Kubelet
	found := []Relaxation{{
		Name: "runtime slots",
		Kind: Speed,
		Real: "the starts that the container runtime takes at once",
		Set:  more("kubelet.runtime_slots", k.RuntimeSlots),
	}, {
		Name: "kubelet rate limit",
		Real: "the kubelet's kubeAPIQPS: " + raised(k.QPS) + " and kubeAPIBurst: " + raised(k.Burst),
		Set:  slices.Concat(more("kubelet.qps", k.QPS), more("kubelet.burst", k.Burst)),
	}, {
		Name: "kubelet start-up",
		Kind: Speed,
		Real: "the container runtime's speed, and the kubelet's relist period",
		Set: slices.Concat(
			soonerOnAverage("kubelet.setup_time", &k.SetupTime),
			soonerOnAverage("kubelet.sandbox_time", &k.SandboxTime),
			soonerOnAverage("kubelet.container_time", &k.ContainerTime),
			sooner("kubelet.relist_period", k.RelistPeriod),
		),
	}}
	if pulls := soonerOnAverage("kubelet.image_pull_time", &k.ImagePullTime); len(pulls) > 0 {
		found = append(found, Relaxation{
			Name: "image pulls",
			Kind: Speed,
			Real: "the registry's speed, or the size of the images",
			Set:  pulls,
		}, Relaxation{
			Name: "number of pulls at once",
			Real: "the kubelet's serializeImagePulls: false and maxParallelImagePulls: " + raised(int(k.ParallelPulls)),
			Set:  more("kubelet.parallel_pulls", int(k.ParallelPulls)),
		})
	}
	return found
}

func relaxNodes(r Run) []Relaxation {
	var counts, sizes []string
	for _, pool := range r.Scenario.Nodes {
		if pool.IsImported() {
			continue
		}
		prefix := "nodes." + pool.Name + "."
		cores := hardwareFactor * float64(pool.CPU) / 1000
		if pool.Max == nil {
			counts = append(counts, fmt.Sprint(prefix, "count=", hardwareFactor*pool.Count))
		} else if !r.isAutoscaled(&pool) {
			counts = append(counts, fmt.Sprint(prefix, "count=", hardwareFactor*pool.Count),
				fmt.Sprint(prefix, "max=", hardwareFactor**pool.Max))
		}
		sizes = append(sizes,
			prefix+"cpu="+strconv.FormatFloat(cores, 'f', -1, 64),
			prefix+"memory="+quantity(hardwareFactor*pool.Memory),
			fmt.Sprint(prefix, "pods=", hardwareFactor*pool.Pods),
		)
	}
	return []Relaxation{
		{Name: "number of nodes", Kind: Hardware, Real: "the size of each node pool", Set: counts},
		{Name: "size of nodes", Kind: Hardware, Real: "the machine type, and the kubelet's maxPods", Set: sizes},
		relaxMaximums(r),
		relaxLimits(r),
	}
}

func quantity(bytes scenario.Bytes) string {
	return resource.NewQuantity(int64(bytes), resource.BinarySI).String()
}

func relaxDisks(r Run) []Relaxation {
	found := []Relaxation{{Name: "size of disks", Kind: Hardware, Real: "the nodes' local disks", Set: largerDisks(r.Scenario.Nodes)}}
	if r.metric("volumes_provisioned") == 0 {
		return found
	}
	s := &r.Scenario.Storage
	found = append(found, Relaxation{
		Name: "disk report delay",
		Kind: Speed,
		Real: "how often nodes report their free space",
		Set:  soonerOnAverage("storage.report_delay", &s.ReportDelay),
	})
	if !s.Reserve {
		found = append(found, Relaxation{
			Name: "no reservations",
			Real: "a storage plugin that reserves space, such as Open-Local",
			Set:  []string{"storage.reserve=true"},
		})
	}
	return found
}

func largerDisks(pools []scenario.NodePool) []string {
	var sets []string
	for _, pool := range pools {
		for _, name := range slices.Sorted(maps.Keys(pool.Disks)) {
			var larger []string
			for _, size := range pool.Disks[name].Sizes {
				larger = append(larger, quantity(hardwareFactor*size))
			}
			value := larger[0]
			if pool.Disks[name].Raw {
				// A volume may need a whole raw disk, so there are more of them too.
				value = `["` + strings.Join(slices.Repeat(larger, hardwareFactor), `","`) + `"]`
			}
			sets = append(sets, tree.JoinPath([]string{"nodes", pool.Name, "disks", name})+"="+value)
		}
	}
	return sets
}

func relaxProvisioner(r Run) []Relaxation {
	attaching := Relaxation{Name: "time to attach a volume", Kind: Speed, Real: "the speed of the storage driver's attacher"}
	for _, class := range r.Scenario.StorageClasses {
		if class.AttachTime != nil {
			key := tree.JoinPath([]string{"storage_classes", class.Name, "attach_time"})
			attaching.Set = append(attaching.Set, soonerOnAverage(key, class.AttachTime)...)
		}
	}
	if r.metric("volumes_provisioned") == 0 {
		return []Relaxation{attaching}
	}
	// The key sets the workers of every driver, so it must not take any from the one that has most.
	most := slices.Max(append([]int{r.fewestWorkers()}, r.Result.ProvisionerWorkers...))
	return []Relaxation{{
		Name: "provisioner workers",
		Real: "external-provisioner --worker-threads=" + raised(most),
		Set:  more("storage.workers", most),
	}, {
		Name: "time to make a volume",
		Kind: Speed,
		Real: "the storage driver's speed",
		Set:  soonerOnAverage("storage.provision_time", &r.Scenario.Storage.ProvisionTime),
	}, attaching}
}
