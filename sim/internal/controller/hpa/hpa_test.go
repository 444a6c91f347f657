package hpa_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// service has two replicas of one core, and a load that is on target until it rises eightfold at 20 s.
const service = simtest.Instant + `
[nodes.n]
cpu = 64
memory = "64Gi"
[workloads.web]
kind = "deployment"
count = 2
cpu = 1
load.steps = [{ at = "0s", cpu = 1 }, { at = "20s", cpu = 8 }]
hpa = { max = 40, target_cpu_pct = 50 }
`

func TestRunsWorkedOutByHand(t *testing.T) {
	for name, c := range map[string]struct {
		sets []string
		want string
		// excess is load_excess_s.
		excess float64
	}{
		// Eight replicas are the first to request the eight cores.
		"it doubles at each sync":       {nil, "30 4, 45 8, 60 16", 25},
		"it stops at max":               {[]string{"workloads.web.hpa.max=6", "until=100s"}, "30 4, 45 6", 80},
		"only the measured time counts": {[]string{"measure.from=30s", "measure.to=40s"}, "30 4, 45 8, 60 16", 10},
		"it syncs from its set's start": {[]string{"workloads.web.start=7s"}, "22 4, 37 8, 52 16", 17},
		"each copy has the whole load":  {[]string{"workloads.web.copies=2"}, "30 4, 30 4, 45 8, 45 8, 60 16, 60 16", 25},
		"a deleted set has no load":     {[]string{`events=[{at="35s", do="delete", workload="web"}]`}, "30 4", 15},
		"it leaves no replicas alone": {
			[]string{`events=[{at="10s", do="scale", workload="web", count=0}]`, "until=100s"}, "", 90,
		},
		"it waits for the API server": {
			[]string{`events=[{at="10s", do="api_errors", rate=1, for="60s"}]`}, "75 4, 90 8, 105 16", 70,
		},
		// The proposal of 2 is last made at 90 s, since the syncs from 105 s on fail. So the window is empty after them.
		"a sync that fails proposes nothing": {
			[]string{
				`workloads.web.load.steps=[{at="0s", cpu=1}, {at="500s", cpu=0.2}]`,
				`events=[{at="100s", do="api_errors", rate=1, for="401s"}]`,
			}, "510 1", 0,
		},
		// The last sync before the fall is at 86,385 s.
		"the syncs of an idle day count in the window": {
			[]string{`workloads.web.load.steps=[{at="0s", cpu=1}, {at="1d", cpu=0.2}]`}, "86685 1", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, service, c.sets...)
			wantRescales(t, o, c.want)
			for _, metric := range []string{"load_excess_s", "workloads.web.load_excess_s"} {
				if got := o.Number(metric); math.Abs(got-c.excess) > 1e-3 {
					t.Errorf("%s is %v, and should be %v", metric, got, c.excess)
				}
			}
			if o.Scaling == nil {
				t.Error("the run has no table of scaling")
			}
		})
	}
}

func TestALoadNeedsNoHPA(t *testing.T) {
	fixed, _, _ := strings.Cut(service, "load.steps")
	// The sine is above 0.5 from 30 to 150 degrees, and above -0.5 but from 210 to 330.
	for load, want := range map[string]float64{
		`{ process = "diurnal", cpu = 1.6, amplitude = 0.5, period = "6m" }`: 120 + 120 + 60,
		`{ process = "diurnal", cpu = 4, amplitude = 1, period = "6m" }`:     240 + 240 + 90,
		`{ process = "diurnal", cpu = 2, amplitude = 0 }`:                    0,
		`{ steps = [{ at = "1m", cpu = 3 }, { at = "3m", cpu = 2 }] }`:       120,
	} {
		o := simtest.Run(t, fixed+"load = "+load, "until=810s")
		if got := o.Number("load_excess_s"); math.Abs(got-want) > 1e-3 || o.Scaling != nil {
			t.Errorf("%s is in excess for %v s, and should be for %v; it scales at %v", load, got, want, o.Scaling)
		}
	}
}

func TestAnIdleHPAMakesNoCalls(t *testing.T) {
	o := simtest.Run(t, service, "until=30d", "timeline_step=1d")
	for _, series := range o.Timeline.Series {
		if series.Name == record.Calls("hpa") {
			if calls := series.Values[0] * 86400; math.Abs(calls-6) > 0.1 || slices.Max(series.Values[1:]) > 0 {
				t.Errorf("three rescales should take six calls on the scale, and its rates are %v", series.Values)
			}
			return
		}
	}
	t.Error("the timeline has no calls of the HPA")
}

// One replica is at 3% of its request, which asks for 3 / 2, or 2. Two are at 1% once that is cut, which asks for 1.
func TestARunEndsThoughItsHPAFlaps(t *testing.T) {
	o := simtest.RunToItsEnd(t, strings.NewReplacer(
		`{ at = "0s", cpu = 1 }, { at = "20s", cpu = 8 }`, `{ at = "0s", cpu = "30m" }`,
		`target_cpu_pct = 50`, `target_cpu_pct = 2, behavior.scaleDown.stabilizationWindowSeconds = 0`,
	).Replace(service))
	if len(o.Scaling) != 11 || len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], "kept scaling up and down") {
		t.Errorf("it should turn ten times, and scales at %s, with the warnings %q", rescales(o), o.Warnings)
	}
}

func TestMistakes(t *testing.T) {
	const sidecar = `workloads.web.spec.containers=[{name="a"}, {name="b"}]`
	for set, want := range map[string]string{
		"workloads.web.hpa.min=41": "hpa.min: must not be above max (40), but is 41",
		"workloads.web.cpu=0":      "the pods request no CPU",
		sidecar:                    "has no CPU request",
		"workloads.web.kind=job":   `load: does not apply to kind "job"`,
		"workloads.web.count=0":    "leaves alone a workload that has no replicas",
		"controllers.hpa.qps=0.05": "only every 20 s",
		"workloads.web.load={}":    "needs steps, a process or a file",

		`workloads.web.load={process="diurnal", cpu=1, amplitude=1}`:           "needs until",
		`workloads.web.load={steps=[{at="0s", cpu=1}], period="1h"}`:           "does not apply to a load with steps",
		`workloads.web.load.steps=[{at="1m", cpu=1}, {at="60s", cpu=2}]`:       "must be after that of the step before",
		`workloads.web.hpa.behavior.scaleUp.selectPolicy="max"`:                "one of Max, Min, Disabled",
		`workloads.web.hpa.behavior.scaleUp.policies=[{type="Pods", value=1}]`: "periodSeconds must be from 1 to 1800",
		`workloads.web.hpa.behavior.scaleDown.stabilizationWindowSeconds=3601`: "from 0 to 3600",
		`workloads.other={kind="deployment", cpu=1, hpa.max=3}`:                "needs a load",
	} {
		if got := objections(fstest.MapFS{"scenario.toml": {Data: []byte(service)}}, set); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, which lacks %q", set, got, want)
		}
	}
}

// objections returns the error in a scenario, or else its warnings.
func objections(files fstest.MapFS, sets ...string) string {
	in, err := simtest.LoadFiles(files, "scenario.toml")
	if err == nil {
		in.Scenario, err = in.Scenario.With(sets...)
	}
	var warnings []string
	if err == nil {
		warnings, err = sim.Validate(in)
	}
	if err != nil {
		return err.Error()
	}
	return strings.Join(warnings, "\n")
}

func TestImportedHPAs(t *testing.T) {
	const (
		target  = "scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 40"
		onCPU   = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}"
		onQueue = "{type: External, external: {metric: {name: queue}, target: {type: Value, value: 5}}}"
		load    = `import.workloads."default/web".load.steps = [{ at = "0s", cpu = 1 }, { at = "20s", cpu = 8 }, { at = "100s", cpu = 1 }]`
		usual   = "30 4, 45 8, 60 16, 390 2"
	)
	hpa := func(version, annotations, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, "+
			"metadata: {name: %[1]s, annotations: {%s}}, spec: {%s}, status: {currentReplicas: 2}}\n", version, annotations, spec)
	}
	v2 := func(rest string) string { return hpa("v2", "", target+", "+rest) }
	for name, c := range map[string]struct{ hpa, keys, want, warning string }{
		"v2":      {v2("metrics: [" + onCPU + "]"), load, usual, ""},
		"v2beta2": {hpa("v2beta2", "", target+", metrics: ["+onCPU+"]"), load, usual, ""},
		"v2beta1": {hpa("v2beta1", "", target+", metrics: [{type: Resource, resource: {name: cpu, targetAverageValue: 500m}}]"), load, usual, ""},
		"v1":      {hpa("v1", "", target+", targetCPUUtilizationPercentage: 50"), load, usual, ""},
		"v1 with a behavior": {
			hpa("v1", `autoscaling.alpha.kubernetes.io/behavior: '{"ScaleDown": {"SelectPolicy": "Disabled"}}'`, target+", targetCPUUtilizationPercentage: 50"),
			load, "30 6, 45 12, 60 16", "",
		},
		"v1 with another metric": {
			hpa("v1", `autoscaling.alpha.kubernetes.io/metrics: '[{"type": "Pods", "pods": {"metricName": "qps"}}]'`, target),
			load, "", "which ksim lacks",
		},
		"the default is 80%":     {v2(""), load, "30 4, 45 8, 60 10, 390 2", ""},
		"no load":                {v2(""), "", "", "has no load to follow"},
		"no load, and below min": {v2("minReplicas: 3"), "", "0 3", "has no load to follow"},
		"another metric":         {v2("metrics: [" + onQueue + "]"), load, "", "which ksim lacks"},
		"CPU and another":        {v2("metrics: [" + onCPU + ", " + onQueue + "]"), load, "30 4, 45 8, 60 16", "never shrinks"},
		"two on one target":      {v2("") + hpa("v1", "", target), load, "", "several HPAs"},
		"no target":              {strings.Replace(v2(""), "name: web", "name: gone", 1), load, "", "the HPA has no effect"},
		"the scenario's wins":    {v2(""), load + "\n" + `import.workloads."default/web".hpa = { max = 40, target_cpu_pct = 50 }`, usual, ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := runFiles(t, importing(c.hpa, c.keys))
			wantRescales(t, o, c.want)
			if got := strings.Join(o.InputWarnings, "\n"); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("the warnings are %q, and should say %q", got, c.warning)
			}
		})
	}
	for want, files := range map[string]fstest.MapFS{
		"spec.minReplicas must be from 1 to 40": importing(v2("minReplicas: 41"), ""),
		"scaleUp: type must be Pods or Percent": importing(v2("behavior: {scaleUp: {policies: [{type: pods}]}}"), ""),
		"exactly one of averageUtilization":     importing(v2("metrics: [{type: Resource, resource: {name: cpu}}]"), ""),
		`has no controller "default/wbe"`:       importing("", strings.Replace(load, "web", "wbe", 1)),
	} {
		if got := objections(files); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func importing(hpa, keys string) fstest.MapFS {
	const objects = `---
{kind: Node, metadata: {name: n}, status: {allocatable: {cpu: 64, memory: 64Gi, pods: 110}}}
---
{kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}}
`
	return fstest.MapFS{
		"scenario.toml": {Data: []byte("import.paths = ['dump.yaml']\n" + keys + simtest.Instant)},
		"dump.yaml":     {Data: []byte(objects + hpa)},
	}
}
