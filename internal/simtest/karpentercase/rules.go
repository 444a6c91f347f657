package karpentercase

import (
	"regexp"
	"strings"

	"github.com/ksim/ksim/internal/simtest"
)

// Rule is something that Karpenter heeds, or a kind of decision that it comes to.
type Rule struct {
	Name string
	// hide returns a case as it would be to a model that lacked the rule. It is nil for a kind of decision.
	hide func(Case) Case
	// decision matches such a decision.
	decision *regexp.Regexp
}

// IsMet reports whether a case tests the rule, given the decision on which ksim and Karpenter agreed.
// It is not enough that the case has a setting. ksim must decide otherwise without it.
func (r Rule) IsMet(t simtest.TB, c Case, decision string) bool {
	t.Helper()
	if r.hide == nil {
		return r.decision.MatchString(decision)
	}
	without := r.hide(c)
	return without != c && Simulate(t, without) != decision
}

// Rules lists those that the cases must meet.
var Rules = []Rule{
	outcome("a launch of several claims", `^launch.*\nclaim.*\nclaim`),
	outcome("a launch that counts on nodes", `^launch expects \[n`),
	outcome("a pod that fits nothing", `^launch.*leaves [1-9]`),
	outcome("no decision", `^nothing`),
	outcome("emptiness", `^emptiness`),
	outcome("multi-node deletion", `^multi-node.*\n$`),
	outcome("multi-node replacement", `^multi-node.*\nclaim`),
	outcome("single-node deletion", `^single-node.*\n$`),
	outcome("single-node replacement", `^single-node.*\nclaim`),

	field("requirements", "NodePool", "requirements"),
	field("a pool's labels", "NodePool", "labels"),
	field("weights", "NodePool", "weight"),
	field("a pool's taints", "NodePool", "taints"),
	edit("Gte and Lte", "NodePool", `"([GL]t)e"`, `"$1"`),
	edit("a limit of CPU", "NodePool", `"cpu":"\d+"`, `"cpu":"9999"`),
	edit("a limit of memory", "NodePool", `"memory":"\d+`, `"memory":"9999`),
	edit("a limit of nodes", "NodePool", `("limits":{[^}]*"nodes"):"\d+"`, `$1:"999"`),
	edit("WhenEmpty", "NodePool", `"WhenEmpty"`, `"WhenEmptyOrUnderutilized"`),
	edit("Balanced", "NodePool", `"Balanced"`, `"WhenEmptyOrUnderutilized"`),
	edit("consolidateAfter", "NodePool", `"consolidateAfter":"\w+"`, `"consolidateAfter":"0s"`),
	edit("a budget in percent", "NodePool", `"\d+%"`, `"100%"`),
	field("a budget's reasons", "NodePool", "reasons"),
	edit("a budget's schedule", "NodePool", `"0 23 `, `"0 20 `),
	{Name: "spot to spot", hide: func(c Case) Case {
		c.SpotToSpot = false
		return c
	}},

	edit("a node's do-not-disrupt", "Node", `do-not-disrupt":"true"`, `do-not-disrupt":"false"`),
	field("a node's taints or cordon", "Node", "taints|unschedulable"),
	edit("DaemonSets", "DaemonSet", `"requests"`, `"ignored"`),
	field("a DaemonSet's choice of nodes", "DaemonSet", "nodeSelector|affinity"),

	field("node selectors", "Pod", "nodeSelector"),
	field("tolerations", "Pod", "tolerations"),
	edit("GPUs", "Pod", `nvidia.com/gpu":"1"`, `nvidia.com/gpu":"0"`),
	field("host ports", "Pod", "hostPort"),
	field("required node affinity", "Pod", `requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms`),
	edit("preferred node affinity", "Pod", `("nodeAffinity":{")preferred`, "${1}ignored"),
	field("pod affinity", "Pod", "podAffinity"),
	field("pod anti-affinity", "Pod", "podAntiAffinity"),
	edit("preferences among pods", "Pod", `("pod(Anti)?Affinity":{")preferred`, "${1}ignored"),
	field("topology spread", "Pod", "topologySpreadConstraints"),
	edit("ScheduleAnyway", "Pod", "ScheduleAnyway", "DoNotSchedule"),
	field("minDomains", "Pod", "minDomains"),
	field("priority", "Pod", "priority"),
	field("deletion cost", "Pod", "controller.kubernetes.io/pod-deletion-cost"),
	edit("a pod's do-not-disrupt", "Pod", `do-not-disrupt":"true"`, `do-not-disrupt":"false"`),
	edit("do-not-disrupt for a time", "Pod", `do-not-disrupt":"\d+m"`, `do-not-disrupt":"true"`),
	edit("disruption budgets", "PodDisruptionBudget", `"app":"`, `"app":"no-`),

	field("a volume's node affinity", "PersistentVolume", "nodeAffinity"),
	edit("the ignored host of a local volume", "PersistentVolume",
		`"(local|hostPath)":{"path":"/disk"}`, `"csi":{"driver":"disks.example.com","volumeHandle":"disk"}`),
	field("allowed topologies", "StorageClass", "allowedTopologies"),
}

func outcome(name, pattern string) Rule {
	return Rule{Name: name, decision: regexp.MustCompile(pattern)}
}

// field is a rule that is hidden by giving a field a name that nothing reads.
func field(name, kind, pattern string) Rule {
	return edit(name, kind, `"(`+pattern+`)":`, `"ignored$1":`)
}

// edit is a rule that is hidden by a change to the objects of a kind.
func edit(name, kind, pattern, replacement string) Rule {
	old := regexp.MustCompile(pattern)
	return Rule{Name: name, hide: func(c Case) Case {
		var manifests strings.Builder
		for line := range strings.Lines(c.Manifests) {
			// An owner reference has a kind too, which is followed by a name.
			if strings.Contains(line, `"kind":"`+kind+`","metadata"`) {
				line = old.ReplaceAllString(line, replacement)
			}
			manifests.WriteString(line)
		}
		c.Manifests = manifests.String()
		return c
	}}
}
