package simtest

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

// Story is a scenario in which only a container's start takes time, 10 s, and what must become of its pods.
type Story struct {
	Name string
	// Nodes, Workload and Events hold the keys of the pool n, of the workload w, and of each event.
	Nodes, Workload string
	Events, Sets    []string
	// Lives has "NAME NODE CREATED RUNNING DELETED REASON" for each pod, in seconds, with "-" for never.
	// Pods are in the order in which they were wanted. Only the start of a reason is needed.
	Lives []string
	// Warning is part of a warning that the run must give.
	Warning string
}

// These are keys that many stories give their workload or an event.
const (
	OneReplica   = "kind = 'deployment'"
	WithVolume   = ", volumes = [{ class = 'c', size = '3Gi' }]"
	FailAt100    = "at = '100s', do = 'fail_node', node = 'n-0'"
	RolloutAt100 = "at = '100s', do = 'rollout', workload = 'w'"
)

// ScaleTo returns the keys of an event that scales a story's workload.
func ScaleTo(count int, at string) string {
	return fmt.Sprintf("at = '%s', do = 'scale', workload = 'w', count = %d", at, count)
}

// prefersFirst sends a pod to n-0 whenever it can go there.
const prefersFirst = `workloads.w.spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution=[
	{ weight = 100, preference.matchExpressions = [{ key = "kubernetes.io/hostname", operator = "In", values = ["n-0"] }] }]`

const storyTables = `[nodes]
n = { cpu = 8, memory = '8Gi', disks.ssd = '10Gi', %s }
[workloads]
w = { %s }
[storage]
provision_time = '0s'
report_delay = '0s'
[storage_classes.c]
[controllers]
`

// TOML returns the scenario, with its events on the first line.
func (s Story) TOML() string {
	text := Instant + fmt.Sprintf(storyTables, cmp.Or(s.Nodes, "count = 1"), s.Workload)
	for _, name := range []string{"deployment", "statefulset", "daemonset", "node", "job"} {
		text += name + " = { qps = 1e9, burst = 1000000 }\n"
	}
	if len(s.Events) == 0 {
		return text
	}
	return "events = [{ " + strings.Join(s.Events, " }, { ") + " }]\n" + text
}

// Run simulates the story. It checks neither Lives nor Warning.
func (s Story) Run(t TB) *Outcome {
	t.Helper()
	sets := []string{"kubelet.container_time=10s", "kubelet.runtime_slots=100", prefersFirst}
	return Run(t, s.TOML(), append(sets, s.Sets...)...)
}

// CheckStories runs each story as a subtest.
func CheckStories(t *testing.T, stories []Story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.Name, func(t *testing.T) {
			o := s.Run(t)
			if diff := gocmp.Diff(s.Lives, s.livesIn(o)); diff != "" {
				t.Errorf("the pods differ (-want +got):\n%s", diff)
			}
			if !strings.Contains(strings.Join(o.Warnings, "\n"), s.Warning) {
				t.Errorf("no warning says %q: %q", s.Warning, o.Warnings)
			}
		})
	}
}

// livesIn spells the pods as Lives does. It cuts a reason short where Lives gives the right start of it.
func (s Story) livesIn(o *Outcome) (lives []string) {
	for i, pod := range inOrderOfSubmission(o.Pods) {
		life := fmt.Sprintf("%s %s %s %s %s", pod.Name, cmp.Or(pod.Node, "-"),
			WholeSeconds(pod.Created), WholeSeconds(pod.Running), WholeSeconds(pod.Deleted))
		reason := pod.Reason
		if i < len(s.Lives) {
			if want := strings.TrimPrefix(s.Lives[i], life+" "); strings.HasPrefix(reason, want) {
				reason = want
			}
		}
		lives = append(lives, strings.TrimSpace(life+" "+reason))
	}
	return lives
}
