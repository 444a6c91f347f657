package controllers_test

import (
	"fmt"
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/internal/simtest/replay"
)

// tie is a moment at which a real controller chose among pods by chance. It has too many sides to wait for ksim's.
type tie struct {
	at      time.Duration
	subject string
	// decides matches the words of a state that depend on the choice.
	decides *regexp.Regexp
}

var (
	nodeWord     = regexp.MustCompile(` n\d+\b`)
	revisionWord = regexp.MustCompile(` r\d+\b`)
)

// tiesIn finds where a ReplicaSet chose among the nodes of its victims, or a DaemonSet among old revisions.
func tiesIn(history *controlplane.History) (ties []tie) {
	active := map[string]controlplane.PodChange{}
	for i, c := range history.Pods {
		owner := metav1.GetControllerOf(c.Pod)
		before, wasActive := active[c.Pod.Name]
		isLeaving := c.Gone || c.Pod.DeletionTimestamp != nil
		var peers []controlplane.PodChange
		for _, other := range active {
			if other.Workload == c.Workload {
				peers = append(peers, other)
			}
		}
		subject := workloadName(c.Workload) + ":pods"
		switch {
		case owner == nil:
		case owner.Kind == "ReplicaSet" && wasActive && isLeaving && victimIsTied(before, peers, history.Pods, i):
			ties = append(ties, tie{c.At, subject, nodeWord})
		case owner.Kind == "DaemonSet" && revisionsAmong(peers, c) > 2:
			ties = append(ties, tie{c.At, subject, revisionWord})
		}
		active[c.Pod.Name] = c
		if isLeaving {
			delete(active, c.Pod.Name)
		}
	}
	return ties
}

// revisionsAmong counts the revisions of some pods. One that is leaving stands for its successor too.
func revisionsAmong(peers []controlplane.PodChange, c controlplane.PodChange) int {
	seen := map[int]bool{c.Revision: true}
	for _, peer := range peers {
		seen[peer.Revision] = true
	}
	if c.Pod.DeletionTimestamp != nil {
		return len(seen) + 1
	}
	return len(seen)
}

// victimIsTied reports whether the deletion changes[i] could as well have hit a pod on another node.
func victimIsTied(victim controlplane.PodChange, peers, changes []controlplane.PodChange, i int) bool {
	deletion := changes[i]
	if hasCondition(deletion.Pod, corev1.DisruptionTarget, "EvictionByEvictionAPI") ||
		hasCondition(deletion.Pod, corev1.DisruptionTarget, "DeletionByTaintManager") {
		return false
	}
	// A pod of another revision that comes or goes in the same instant may or may not count towards a node's crowding.
	isRace := slices.ContainsFunc(changes, func(c controlplane.PodChange) bool {
		isComingOrGoing := c.Pod.Status.Phase == corev1.PodPending || c.Pod.DeletionTimestamp != nil
		return c.At == deletion.At && c.Workload == victim.Workload && c.Revision != victim.Revision && isComingOrGoing
	})
	crowding := map[string]int{}
	for _, peer := range peers {
		crowding[peer.Pod.Spec.NodeName]++
	}
	node := victim.Pod.Spec.NodeName
	return slices.ContainsFunc(peers, func(peer controlplane.PodChange) bool {
		other := peer.Pod.Spec.NodeName
		isAlike := peer.Revision == victim.Revision && other != node && podutil.IsPodReady(peer.Pod) == podutil.IsPodReady(victim.Pod)
		return isAlike && (isRace ||
			crowding[other] == crowding[node] && ageClass(peer.Pod, deletion.At) == ageClass(victim.Pod, deletion.At))
	})
}

// ageClass is the power of two by which a ReplicaSet tells younger pods from older.
func ageClass(pod *corev1.Pod, at time.Duration) int {
	since := pod.CreationTimestamp
	if podutil.IsPodReady(pod) {
		since = podutil.GetPodReadyCondition(pod.Status).LastTransitionTime
	}
	return bits.Len64(uint64(controlplane.Epoch.Add(at).Sub(since.Time)))
}

// tieAt returns the tie, if any, that explains why a subject differs from some time on.
func tieAt(ties []tie, subject string, at time.Duration) (tie, bool) {
	i := slices.IndexFunc(ties, func(t tie) bool { return t.subject == subject && (t.at-at).Abs() <= replay.Tolerance })
	if i < 0 {
		return tie{}, false
	}
	return ties[i], true
}

// without returns a history that does not tell what the tie decides.
func (t tie) without(steps []replay.Step) (blind []replay.Step) {
	for _, step := range steps {
		counts := map[string]int{}
		for group := range strings.SplitSeq(t.decides.ReplaceAllString(step.State, ""), "; ") {
			number, state, _ := strings.Cut(group, " ")
			n, _ := strconv.Atoi(number)
			counts[state] += n
		}
		var groups []string
		for _, state := range slices.Sorted(maps.Keys(counts)) {
			groups = append(groups, fmt.Sprint(counts[state], " ", state))
		}
		blind = append(blind, replay.Step{At: step.At, State: strings.Join(groups, "; ")})
	}
	return blind
}
