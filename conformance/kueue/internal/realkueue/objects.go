package realkueue

import (
	"cmp"
	"fmt"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"
	"sigs.k8s.io/kueue/pkg/controller/jobs/job"
)

const namespace = "default"

func queueObjects(c *Case) []client.Object {
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}}
	for _, f := range c.Flavors {
		objects = append(objects, &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: f.Name}, Spec: f.Spec})
	}
	for _, cohort := range c.Cohorts {
		objects = append(objects, &kueue.Cohort{ObjectMeta: metav1.ObjectMeta{Name: cohort.Name}, Spec: cohort.Spec})
	}
	for _, q := range c.ClusterQueues {
		objects = append(objects,
			&kueue.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: q.Name}, Spec: withDefaults(q.Spec.DeepCopy())},
			&kueue.LocalQueue{
				ObjectMeta: metav1.ObjectMeta{Name: q.Name, Namespace: namespace},
				Spec:       kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(q.Name)},
			})
	}
	return objects
}

// withDefaults fills in what the API server would take from the ClusterQueue's schema.
func withDefaults(spec *kueue.ClusterQueueSpec) kueue.ClusterQueueSpec {
	spec.NamespaceSelector = &metav1.LabelSelector{}
	spec.QueueingStrategy = cmp.Or(spec.QueueingStrategy, kueue.BestEffortFIFO)
	spec.StopPolicy = new(kueue.None)

	spec.FlavorFungibility = cmp.Or(spec.FlavorFungibility, &kueue.FlavorFungibility{})
	f := spec.FlavorFungibility
	f.WhenCanBorrow = cmp.Or(f.WhenCanBorrow, kueue.MayStopSearch)
	f.WhenCanPreempt = cmp.Or(f.WhenCanPreempt, kueue.TryNextFlavor)

	spec.Preemption = cmp.Or(spec.Preemption, &kueue.ClusterQueuePreemption{})
	p := spec.Preemption
	p.WithinClusterQueue = cmp.Or(p.WithinClusterQueue, kueue.PreemptionPolicyNever)
	p.ReclaimWithinCohort = cmp.Or(p.ReclaimWithinCohort, kueue.PreemptionPolicyNever)
	p.BorrowWithinCohort = cmp.Or(p.BorrowWithinCohort, &kueue.BorrowWithinCohort{})
	p.BorrowWithinCohort.Policy = cmp.Or(p.BorrowWithinCohort.Policy, kueue.BorrowWithinCohortPolicyNever)
	return *spec
}

func priorityClass(priority int32) *kueue.WorkloadPriorityClass {
	return &kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("p", priority)}, Value: priority}
}

// batchJob returns a Job as Kueue's webhook leaves it, which is suspended.
func batchJob(j Job, completions int32) *batchv1.Job {
	result := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: j.Name, Namespace: namespace, Labels: map[string]string{
			constants.QueueLabel:                 j.Queue,
			constants.WorkloadPriorityClassLabel: priorityClass(j.Priority).Name,
		}},
		Spec: batchv1.JobSpec{
			Suspend:     new(true),
			Parallelism: &j.Pods,
			Completions: &completions,
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{batchv1.JobNameLabel: j.Name}},
				Spec: corev1.PodSpec{
					Containers:   []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: j.Requests}}},
					NodeSelector: j.NodeSelector,
					Affinity:     j.Affinity,
					Tolerations:  j.Tolerations,
				},
			},
		},
	}
	if j.MinPods > 0 {
		result.Annotations = map[string]string{job.JobMinParallelismAnnotation: strconv.Itoa(int(j.MinPods))}
	}
	return result
}
