package imported

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/kueue"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// queues holds Kueue's objects by their names.
type queues struct {
	// admission is nil in a run that has none.
	admission     *workload.Admission
	config        *kueue.Configuration
	flavors       map[string]*workload.Flavor
	clusterQueues map[string]*kueue.ClusterQueue
	localQueues   map[name]*kueue.LocalQueue
	// records has the Workloads by their Jobs.
	records map[name]*kueue.Workload
}

func (im *Import) indexQueues() {
	objects := &im.Kueue
	im.queues = queues{
		config:        &kueue.Configuration{},
		flavors:       map[string]*workload.Flavor{},
		clusterQueues: map[string]*kueue.ClusterQueue{},
		localQueues:   map[name]*kueue.LocalQueue{},
		records:       map[name]*kueue.Workload{},
	}
	if len(objects.Configurations) > 0 {
		im.config = &objects.Configurations[0]
	}
	for _, f := range objects.Flavors {
		im.flavors[f.Name] = &workload.Flavor{
			Name: f.Name, NodeLabels: f.Spec.NodeLabels, NodeTaints: f.Spec.NodeTaints, Tolerations: f.Spec.Tolerations,
		}
	}
	for i := range objects.ClusterQueues {
		im.clusterQueues[objects.ClusterQueues[i].Name] = &objects.ClusterQueues[i]
	}
	for i := range objects.LocalQueues {
		im.localQueues[nameOf(&objects.LocalQueues[i].ObjectMeta)] = &objects.LocalQueues[i]
	}
	im.indexRecords()
}

// HasQueues reports whether there is a ClusterQueue.
func (im *Import) HasQueues() bool { return len(im.clusterQueues) > 0 }

// Flavor returns the ResourceFlavor with a name, or nil.
func (im *Import) Flavor(flavor string) *workload.Flavor { return im.flavors[flavor] }

// AddQueues adds the cohorts and ClusterQueues to a run's admission.
func (im *Import) AddQueues(a *workload.Admission, resources cluster.Resources) {
	im.admission = a
	missing := map[string]*workload.Flavor{}
	for i := range im.Kueue.Cohorts {
		given := &im.Kueue.Cohorts[i]
		holder, _ := im.holder(given.Name, &given.Spec.Share, resources, missing)
		holder.Parent = a.CohortNamed(given.Spec.ParentName)
		a.CohortNamed(given.Name).Holder = holder
	}
	for i := range im.Kueue.ClusterQueues {
		given := &im.Kueue.ClusterQueues[i]
		queue := policiesOf(&given.Spec)
		var lacks string
		queue.Holder, lacks = im.holder(given.Name, &given.Spec.Share, resources, missing)
		queue.Parent = a.CohortNamed(given.Spec.CohortName)
		switch {
		case lacks != "":
			queue.Inactive = fmt.Sprintf("the ClusterQueue %s is inactive, since there is no ResourceFlavor %s", given.Name, lacks)
			im.Warn(given.Name, "the ClusterQueue admits no Job, since the import lacks the ResourceFlavor "+lacks+
				"; add the output of kubectl get resourceflavors -o yaml")
		case given.Spec.StopPolicy.IsStopped():
			queue.Inactive = fmt.Sprintf("the ClusterQueue %s is stopped", given.Name)
		}
		a.Add(queue)
	}
}

var victims = map[string]scenario.Victims{
	"LowerPriority":             scenario.LowerPriority,
	"LowerOrNewerEqualPriority": scenario.LowerOrNewerEqualPriority,
	"Any":                       scenario.AnyPriority,
}

func policiesOf(spec *kueue.ClusterQueueSpec) *workload.Queue {
	preemption, fungibility := &spec.Preemption, &spec.FlavorFungibility
	queue := &workload.Queue{
		IsImported:               true,
		Order:                    scenario.BestEffort,
		PreemptWithin:            cmp.Or(victims[preemption.WithinClusterQueue], scenario.NoVictims),
		Reclaim:                  cmp.Or(victims[preemption.ReclaimWithinCohort], scenario.NoVictims),
		BorrowWithinCohort:       cmp.Or(victims[preemption.BorrowWithinCohort.Policy], scenario.NoVictims),
		MaxPriorityThreshold:     preemption.BorrowWithinCohort.MaxPriorityThreshold,
		TriesNextBeforeBorrowing: fungibility.WhenCanBorrow == kueue.TryNextFlavor,
		StopsToPreempt:           fungibility.WhenCanPreempt == kueue.MayStopSearch,
		PrefersPreemption:        fungibility.Preference == "PreemptionOverBorrowing",
	}
	if spec.QueueingStrategy == "StrictFIFO" {
		queue.Order = scenario.Strict
	}
	return queue
}

// holder leaves out the resources that no pod asks for. It also names a flavor that the import lacks, if there is one.
// What stands in for such flavors is kept in missing.
func (im *Import) holder(
	holderName string,
	share *kueue.Share,
	resources cluster.Resources,
	missing map[string]*workload.Flavor,
) (holder workload.Holder, lacks string) {
	holder = workload.Holder{Name: holderName, Weight: 1}
	if weight := share.FairSharing.Weight; weight != nil {
		holder.Weight = weight.AsApproximateFloat64()
	}
	for _, given := range share.ResourceGroups {
		var group workload.ResourceGroup
		for _, flavor := range given.Flavors {
			if im.flavors[flavor.Name] == nil {
				lacks = cmp.Or(lacks, flavor.Name)
				missing[flavor.Name] = cmp.Or(missing[flavor.Name], &workload.Flavor{Name: flavor.Name})
			}
			group.Flavors = append(group.Flavors, workload.FlavorQuotas{Flavor: cmp.Or(im.flavors[flavor.Name], missing[flavor.Name])})
		}
		for i, covered := range given.CoveredResources {
			r, isKnown := workload.QuotaResource(resources, string(covered))
			if !isKnown {
				continue
			}
			group.Resources = append(group.Resources, r)
			for f := range group.Flavors {
				group.Flavors[f].Quotas = append(group.Flavors[f].Quotas, quotaOf(given.Flavors[f].Resources[i]))
			}
		}
		if len(group.Resources) > 0 {
			holder.Groups = append(holder.Groups, group)
		}
	}
	return holder, lacks
}

func quotaOf(q kueue.Quota) workload.Quota {
	amount := func(quantity *resource.Quantity) int64 {
		if quantity == nil {
			return workload.NoLimit
		}
		return bounds.Quota(q.Name, *quantity)
	}
	return workload.Quota{
		Nominal:        amount(q.NominalQuota),
		BorrowingLimit: amount(q.BorrowingLimit),
		LendingLimit:   amount(q.LendingLimit),
	}
}

// Route is where Jobs wait.
type Route struct {
	// Queue is empty for Jobs that start without admission.
	Queue string
	// Blocked says why they can never be admitted, if that is so. Queue is then no queue of the run.
	Blocked string
}

// RouteOf follows the name that a namespace's new Jobs give, which may be empty, to a queue of the run.
// It returns false if Kueue's objects have nothing to say of it.
func (im *Import) RouteOf(namespace, given string) (Route, bool) {
	if given == "" && im.localQueues[name{namespace, kueue.DefaultLocalQueue}] != nil && im.isManaged(namespace) {
		given = kueue.DefaultLocalQueue
	}
	return im.routeAsGiven(namespace, given)
}

func (im *Import) routeAsGiven(namespace, given string) (Route, bool) {
	at := name{namespace, given}
	blocked := func(format string, args ...any) (Route, bool) {
		return Route{Queue: at.String(), Blocked: fmt.Sprintf(format, args...)}, true
	}
	if given == "" && im.config.ManageJobsWithoutQueueName && im.isManaged(namespace) {
		return blocked("the Job names no queue, and Kueue holds such Jobs, since manageJobsWithoutQueueName is set")
	}
	local := im.localQueues[at]
	target := given
	if local != nil {
		target = local.Spec.ClusterQueue
	}
	clusterQueue := im.clusterQueues[target]
	switch {
	case local == nil && clusterQueue == nil:
		return Route{}, false
	case !im.isManaged(namespace):
		return blocked("Kueue's managedJobsNamespaceSelector does not select the namespace %s", namespace)
	case im.admission.ByName[target] == nil:
		return blocked("the LocalQueue %s points at the ClusterQueue %s, which does not exist", at, target)
	case local != nil && local.Spec.StopPolicy.IsStopped():
		return blocked("the LocalQueue %s is stopped", at)
	case clusterQueue != nil && !parse(clusterQueue.Spec.NamespaceSelector).Matches(im.labelsOf(namespace)):
		return blocked("the namespaceSelector of the ClusterQueue %s does not select the namespace %s", target, namespace)
	}
	return Route{Queue: target}, true
}

// HasLocalQueue reports whether a namespace has one of a name.
func (im *Import) HasLocalQueue(namespace, queue string) bool {
	return im.localQueues[name{namespace, queue}] != nil
}

// LocalQueues names those of a namespace.
func (im *Import) LocalQueues(namespace string) []string {
	var names []string
	for _, local := range im.Kueue.LocalQueues {
		if local.Namespace == namespace {
			names = append(names, local.Name)
		}
	}
	return names
}

func (im *Import) isManaged(namespace string) bool {
	return parse(im.config.ManagedNamespaces()).Matches(im.labelsOf(namespace))
}

func (im *Import) labelsOf(namespace string) labels.Set {
	if known := im.namespaces[namespace]; known != nil {
		return known
	}
	return labels.Set{corev1.LabelMetadataName: namespace}
}
