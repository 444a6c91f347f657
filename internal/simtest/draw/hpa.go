package draw

import "strings"

// maybeAutoscaled passes over most workloads that an HPA would be refused for.
func (s *sketch) maybeAutoscaled(workload string) {
	_, keys, _ := strings.Cut(s.toml.String(), "[workloads."+workload+"]")
	if strings.Contains(keys, "\ncpu = ") && !strings.Contains(keys, `"sidecar"`) && s.chance(0.5) {
		s.autoscaled("")
	}
}

// autoscaled draws a load, and mostly an HPA, as keys that begin with a prefix.
func (s *sketch) autoscaled(prefix string) {
	const (
		steps = `steps = [{ at = "<0s|3s>", cpu = <0|"700m"|4> }, { at = "<20s|70s>", cpu = <0.1|2|9> }<|, { at = "8m", cpu = <0|1> }>]`
		wave  = `process = "diurnal", cpu = <1|3>, amplitude = <0|0.6|1>, period = "<40s|10m>"`
		file  = `file = "load.csv", time = "t", value = "qps", cpu_per_unit = "<10m|50m>", skip_bad_rows = true<|, time_unit = "<s|unix_s>">`
		rules = `stabilizationWindowSeconds = <0|0|40><|, tolerance = <0|0.3>><||, selectPolicy = "<Min|Disabled>">` +
			`<|, policies = [{ type = "Pods", value = 1, periodSeconds = <15|120> }, { type = "Percent", value = 50, periodSeconds = 60 }]>`
	)
	s.file("load.csv", "t,qps\n5,<0|40>\n50,<10|150>\n<|60,>\n200,20")
	s.write(prefix + `load = { <` + steps + `|` + file + only(s.hasEnd, `|`+wave+`|`+wave) + `> }`)
	if s.chance(0.6) || prefix == "" && s.chance(0.6) {
		s.write(prefix + `hpa = { min = <1|3>, max = <3|8>, target_cpu_pct = <3|50|120>` +
			`<|, behavior = {}|, behavior = { scaleUp = { ` + rules + ` }, scaleDown = { ` + rules + ` } }> }`)
	}
}

// importedHPA returns the body of an HPA for the dump's set, and perhaps gives that set a load.
func (s *sketch) importedHPA(kind string, isLoaded bool) string {
	if isLoaded && kind != "DaemonSet" {
		s.autoscaled(`import.workloads."default/set".`)
	}
	const metric = `{type: Resource, resource: {name: <cpu|cpu|memory>, target: {<averageUtilization: 40|averageValue: 300m>}}}`
	return "spec: {scaleTargetRef: {kind: " + kind + ", name: set}, minReplicas: <1|2>, maxReplicas: 5, " +
		"metrics: [" + metric + "<|, " + metric + ">]}"
}
