package scenario

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var workloadRules = []schema.Rule{schema.Defaults[Workload](workloadDefaults), schema.Check(checkWorkload)}

// Workload is a stream of pods.
type Workload struct {
	Name        string               `key:"*"`
	Kind        Kind                 `key:"kind" default:"pod" enum:"pod,job,cronjob,deployment,statefulset,daemonset,topology" doc:"What the workload submits."`
	Count       *int                 `key:"count" min:"0" max:"1000000000" doc:"How many pods, Jobs or replicas. Absent: 1, or with an arrival or a schedule as many as come before until."`
	Copies      int                  `key:"copies" default:"1" min:"1" max:"1000000" doc:"That many independent sets."`
	Namespace   string               `key:"namespace" default:"default" doc:"The pods' namespace."`
	Start       time.Duration        `key:"start" default:"0s" doc:"When submitting begins."`
	Arrival     *Arrival             `key:"arrival" whole:"" doc:"When each is submitted. Absent: all at start."`
	Duration    *Dist[time.Duration] `key:"duration" doc:"How long a pod runs. Absent: for ever."`
	CPU         *Dist[MilliCPU]      `key:"cpu" doc:"Cores that a pod requests."`
	Memory      *Dist[Bytes]         `key:"memory" doc:"Memory that a pod requests."`
	GPU         *Dist[MilliGPU]      `key:"gpu" doc:"A share of one device, such as 0.5, or whole devices."`
	GPUModels   []string             `key:"gpu_models" doc:"The GPU models that a pod accepts. Absent: any."`
	Resources   map[string]Amount    `key:"resources" doc:"Other resources that a pod requests, by name."`
	Priority    int32                `key:"priority" default:"0" doc:"Pods of higher priority are scheduled first."`
	Labels      map[string]string    `key:"labels" doc:"Labels of each pod."`
	Annotations map[string]string    `key:"annotations" doc:"Annotations of each pod. Only those of autoscalers have an effect."`
	Volumes     []Volume             `key:"volumes" doc:"The volumes that each pod claims."`
	Spec        corev1.PodSpec       `key:"spec" doc:"Any field of a PodSpec, spelled as in Kubernetes."`

	FailureRate      float64              `key:"failure_rate" min:"0" max:"1" doc:"pod, job, cronjob: the chance that a pod fails when its duration ends. Default: 0."`
	Gang             bool                 `key:"gang" default:"false" doc:"Bind the pods of each Job, set, topology or batch only once all of them have a node."`
	GangTimeout      time.Duration        `key:"gang_timeout" above:"0" doc:"How long a gang holds its nodes before it lets go and tries again. Default: 60s."`
	GatedFor         *time.Duration       `key:"gated_for" doc:"How long a pod keeps the schedulingGates of its spec. Absent: for ever."`
	DisruptionBudget *DisruptionBudget    `key:"disruption_budget" whole:"" doc:"How many pods a drain must leave running, in each copy of a set or else in the workload."`
	ReadyTime        *Dist[time.Duration] `key:"ready_time" doc:"From the start of a pod's containers until it is Ready. Absent: its probes' initial delays, or 0."`
	StopTime         *Dist[time.Duration] `key:"stop_time" doc:"From a pod's deletion until it has gone, but at most its grace period. Absent: its preStop sleep, or 0."`

	Completions    *int           `key:"completions" min:"1" max:"100000000" doc:"job, cronjob: the pods that must succeed. Absent: as many as parallelism."`
	Parallelism    int            `key:"parallelism" min:"1" max:"100000" doc:"job, cronjob: the most pods at once. Default: 1."`
	BackoffLimit   int            `key:"backoff_limit" min:"0" max:"1000000" doc:"job, cronjob: the failed pods that a Job survives. Default: 6."`
	ActiveDeadline time.Duration  `key:"active_deadline" above:"0" doc:"job, cronjob: how long after its start a Job is failed. Absent: never."`
	TTL            *time.Duration `key:"ttl" doc:"job, cronjob: how long a finished Job is kept. Absent: for ever."`
	Indexed        bool           `key:"indexed" doc:"job, cronjob: give each completion an index, as completionMode Indexed does. Default: false."`
	Suspend        bool           `key:"suspend" doc:"job, cronjob: start suspended, until a resume event. Default: false."`

	Queue           string        `key:"queue" doc:"job, cronjob: the queue in which its Jobs wait for admission."`
	Estimate        float64       `key:"estimate" above:"0" max:"1000000" doc:"job, cronjob: the run time that an admission policy is told, as a multiple of the true one. Default: 1."`
	DurationPer     DurationPer   `key:"duration_per" enum:"pod,job" doc:"job, cronjob: whether each pod draws a duration, or a Job draws one for them all. Default: pod."`
	OnMemberLoss    OnMemberLoss  `key:"on_member_loss" enum:"replace,restart" doc:"job, cronjob: whether a lost pod is replaced, or all of the Job's pods stop and start again. Default: replace."`
	CheckpointEvery time.Duration `key:"checkpoint_every" above:"0" doc:"job, cronjob: how often a pod saves its work, so that its successor goes on from there. Absent: never."`

	Schedule                   string         `key:"schedule" doc:"cronjob: minute, hour, day, month and weekday. Time 0 is Monday 1 January, 00:00 UTC."`
	Concurrency                Concurrency    `key:"concurrency" enum:"allow,forbid,replace" alias:"Allow=allow,Forbid=forbid,Replace=replace" doc:"cronjob: what to do when the last Job still runs. Default: allow."`
	SuccessfulJobsHistoryLimit int            `key:"successful_jobs_history_limit" min:"0" doc:"cronjob: the complete Jobs to keep. Default: 3."`
	FailedJobsHistoryLimit     int            `key:"failed_jobs_history_limit" min:"0" doc:"cronjob: the failed Jobs to keep. Default: 1."`
	TimeZone                   string         `key:"time_zone" doc:"cronjob: the zone of its schedule, such as Europe/Berlin. Default: UTC."`
	StartingDeadline           *time.Duration `key:"starting_deadline" doc:"cronjob: how late a Job may still be started. Absent: any."`

	MaxSurge       Portion        `key:"max_surge" doc:"deployment, daemonset: the extra pods that a rollout may have. Default: 25% for a deployment, else 0."`
	MaxUnavailable Portion        `key:"max_unavailable" doc:"deployment, statefulset, daemonset: the pods that a rollout may have down. Default: 25% for a deployment, else 1."`
	PodManagement  PodManagement  `key:"pod_management" enum:"ordered,parallel" alias:"OrderedReady=ordered,Parallel=parallel" doc:"statefulset: whether each pod waits for those before it. Default: ordered."`
	Strategy       UpdateStrategy `key:"strategy" enum:"rolling,recreate,on-delete" alias:"RollingUpdate=rolling,Recreate=recreate,OnDelete=on-delete" doc:"How a set's pods are replaced in a rollout. recreate is for a deployment, and on-delete for the others. Default: rolling."`
	MinReady       time.Duration  `key:"min_ready" doc:"deployment, statefulset, daemonset: how long a pod must be Ready before a rollout counts on it. Default: 0s."`
	Partition      int            `key:"partition" min:"0" doc:"statefulset: a rollout leaves the pods below this ordinal as they are. Default: 0."`
	WhenScaled     Reclaim        `key:"claims_when_scaled" enum:"Retain,Delete" doc:"statefulset: whether a scale-down deletes the claims of the pods that go. Default: Retain."`
	WhenDeleted    Reclaim        `key:"claims_when_deleted" enum:"Retain,Delete" doc:"statefulset: whether its claims go when it is deleted. Default: Retain."`

	Load *CPULoad `key:"load" whole:"" doc:"deployment, statefulset: the CPU in use, which the serving replicas of each copy share."`
	HPA  *HPA     `key:"hpa" doc:"deployment, statefulset: a HorizontalPodAutoscaler for each copy, which follows the load."`

	Components     []Component        `key:"components" doc:"topology: its spouts and bolts, which are packed in this order."`
	Packing        Packing            `key:"packing" enum:"round-robin,first-fit-decreasing,resource-compliant" doc:"topology: how instances are put into containers. Default: round-robin, unless there is a plan."`
	Containers     int                `key:"containers" min:"1" max:"10000" doc:"topology: the containers that round-robin uses, and that resource-compliant tries first. Default: 1."`
	PaddingPercent int                `key:"padding_pct" min:"0" max:"100" doc:"topology: what first-fit-decreasing and resource-compliant add to a container. Default: 10."`
	ContainerLimit *ContainerLimit    `key:"container_limit" doc:"topology: the most that those two put in a container, with its padding."`
	Plan           []PlannedContainer `key:"plan" doc:"topology: its containers, given directly instead of a packing."`
	Rollback       bool               `key:"rollback" doc:"topology: undo a submission or an update that fails part-way. Default: false."`
	RollbackAfter  time.Duration      `key:"rollback_after" above:"0" doc:"topology: how long an update with rollback waits for its new pods to run. Default: 5m."`

	specFields []string
}

// SpecFields returns the dotted paths of the leaves given in spec, sorted and
// without indexes, such as "tolerations.key" and "nodeSelector.tier". An empty
// table or list is a leaf.
func (w *Workload) SpecFields() []string { return slices.Clone(w.specFields) }

func specFields(spec *tree.Node) []string {
	var paths []string
	for _, key := range orEmpty(spec).Keys() {
		paths = append(paths, leaves(spec.Get(key), key)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func leaves(node *tree.Node, path string) []string {
	if len(node.Items) == 0 && len(node.Keys()) == 0 {
		return []string{path}
	}
	var paths []string
	for _, item := range node.Items {
		paths = append(paths, leaves(item, path)...)
	}
	for _, key := range node.Keys() {
		paths = append(paths, leaves(node.Get(key), path+"."+key)...)
	}
	return paths
}

func checkWorkload(w *Workload, at schema.Cursor) {
	if w.Kind == KindTopology {
		checkTopology(w, at)
	} else {
		checkName(at, w.Name)
	}
	checkKind(w, at)
	checkStrategy(w, at)
	checkGang(w, at)
	checkWholeJob(w, at)
	checkName(at.At("namespace"), w.Namespace)
	checkLabels(at.At("labels"), w.Labels)
	checkResourceNames(at.At("resources"), w.Resources)
	checkSpec(w, at)
	if len(w.GPUModels) > 0 && w.GPU == nil {
		at.At("gpu_models").Warnf("the workload has no gpu")
	}
	if w.Spec.Priority != nil {
		w.Priority = *w.Spec.Priority
	}
	w.specFields = specFields(at.At("spec").Node)
}

// checkSpec checks a workload's spec against its other keys.
func checkSpec(w *Workload, at schema.Cursor) {
	spec := at.At("spec")
	if name := bounds.Oversized(&w.Spec); name != "" {
		spec.Errorf("its requests for %s add up to more than %d, counting CPU in thousandths",
			name, int64(bounds.Quantity))
	}
	if p := w.Spec.Priority; p != nil && w.Priority != 0 && w.Priority != *p {
		spec.At("priority").Errorf("is also given outside spec; keep one of them")
	}
	if w.GatedFor != nil && len(w.Spec.SchedulingGates) == 0 {
		at.At("gated_for").Warnf("has no effect without spec.schedulingGates")
	}
	if w.Spec.NodeName != "" {
		checkNodeName(w, spec.At("nodeName"))
	}
	for i := range w.Spec.Containers {
		checkRequestedOnce(w, at, spec.At("containers").Item(i).At("resources"))
	}
	checkRequestedOnce(w, at, spec.At("resources"))
}

func checkNodeName(w *Workload, at schema.Cursor) {
	if len(w.Volumes) > 0 || w.GPU != nil || w.Kind.IsSet() {
		at.Errorf("bypasses the scheduler, so it cannot go with volumes or gpu, " +
			"nor with a set that would replace rejected pods for ever; use nodeSelector")
	}
	if slices.ContainsFunc(w.Spec.Containers, func(c corev1.Container) bool { return len(c.Ports) > 0 }) {
		at.Warnf("bypasses the scheduler, and the kubelet's own check of host ports is not modelled")
	}
	if len(w.Spec.NodeSelector) > 0 || w.Spec.Affinity != nil && w.Spec.Affinity.NodeAffinity != nil {
		at.Warnf("bypasses the scheduler, and the kubelet's own check of node selectors and node affinity is not modelled")
	}
}

// checkRequestedOnce refuses a resource that both the workload's own keys and
// the given resources of its spec ask for. A limit counts, as it implies a request.
func checkRequestedOnce(w *Workload, workload, resources schema.Cursor) {
	for _, list := range []schema.Cursor{resources.At("requests"), resources.At("limits")} {
		for _, name := range orEmpty(list.Node).Keys() {
			_, named := w.Resources[name]
			if named || (name == "cpu" || name == "memory") && (workload.Has(name) || w.Kind == KindTopology) {
				list.At(name).Errorf("is also given outside spec; keep one of them")
			}
		}
	}
}

func checkGang(w *Workload, at schema.Cursor) {
	switch {
	case !w.Gang:
		if at.Has("gang_timeout") {
			at.At("gang_timeout").Warnf("has no effect without gang = true")
		}
	case w.PodManagement == Ordered:
		at.At("pod_management").Errorf(`must be "parallel" for a gang, ` +
			`since an ordered set creates no pod until the one before it runs`)
	case w.Kind == KindPod && w.Arrival != nil && w.Arrival.Process != Batches:
		at.At("gang").Errorf(`needs pods that arrive together: ` +
			`leave arrival out, use batches, or use kind = "job" with parallelism`)
	case w.Spec.NodeName != "":
		at.At("gang").Errorf("cannot go with spec.nodeName, which bypasses the scheduler")
	}
}
