package draw

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// keyWithValue matches a key that advice says to raise, and what it is now.
	keyWithValue = regexp.MustCompile(`([a-z_]+(?:\.[a-z0-9_]+)+) \(now ([0-9.,]+)\)`)
	// assignment matches a key that advice gives a value for.
	assignment  = regexp.MustCompile(`([a-z_]+(?:\.[a-z0-9_]+)+) = ("[a-z-]+"|true|false)`)
	workloadKey = regexp.MustCompile(`workloads\.(\w+)\.|(?:pods of|left) (w\d)`)
)

// Follow changes what some advice names, and nothing else. It returns the words that it acted on.
func (s *Strained) Follow(advice string) (followed []string) {
	// A setting is raised tenfold and hardware fourfold, so that the limit is out of the way.
	const setting, hardware = 10, 4
	for _, match := range keyWithValue.FindAllStringSubmatch(advice, -1) {
		now, _ := strconv.ParseFloat(strings.ReplaceAll(match[2], ",", ""), 64)
		s.keys[match[1]] = strconv.FormatFloat(setting*now, 'f', -1, 64)
		followed = append(followed, match[1])
	}
	for _, match := range assignment.FindAllStringSubmatch(advice, -1) {
		s.keys[match[1]] = match[2]
		followed = append(followed, match[1])
	}
	workload := "workloads.w0."
	if match := workloadKey.FindStringSubmatch(advice); match != nil {
		workload = "workloads." + match[1] + match[2] + "."
	}
	set := func(key, value string) func() { return func() { s.keys[key] = value } }
	drop := func(key string) func() { return func() { delete(s.keys, key) } }
	grow := func(key string) func() {
		return func() {
			now, _ := strconv.Atoi(s.keys[key])
			s.keys[key] = strconv.Itoa(hardware * now)
		}
	}
	for _, action := range []struct {
		words string
		do    func()
	}{
		{"more nodes", func() {
			grow("nodes.n.count")()
			if s.keys["nodes.n.max"] != "" {
				grow("nodes.n.max")()
			}
		}},
		{"use larger ones", set("nodes.n.cpu", "32")},
		{"use larger nodes", set("nodes.n.cpu", "32")},
		{"larger disks", set("nodes.n.disks", `{ ssd = "40000Gi" }`)},
		{"short TTL", set(workload+"ttl", `"0s"`)},
		{"nodes.n.boot_time", set("nodes.n.boot_time", `"5s"`)},
		{"scheduler.decision_time", drop("scheduler.decision_time")},
		{"api.latency", drop("api.latency")},
		{"storage.provision_time", set("storage.provision_time", `"100ms"`)},
		{"spec to the nodes' labels", drop(workload + "spec.nodeSelector")},
		{"a pool without the taint", drop("nodes.n.taints")},
		{"make it preferred", drop("workloads.w0.spec.affinity")},
		{"gated_for", set(workload+"gated_for", `"1s"`)},
		{"failure_rate", drop(workload + "failure_rate")},
		{"tolerationSeconds", set(workload+"spec.tolerations",
			`[{ key = "node.kubernetes.io/unreachable", operator = "Exists", effect = "NoExecute", tolerationSeconds = 10 }]`)},
		{"cordon or drain fewer", func() {
			s.events = slices.DeleteFunc(s.events, func(event string) bool { return strings.Contains(event, "cordon") })
		}},
	} {
		if strings.Contains(advice, action.words) {
			action.do()
			followed = append(followed, action.words)
		}
	}
	return followed
}
