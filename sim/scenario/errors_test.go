package scenario

import (
	"errors"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/input"
)

// wantOneError checks that err is a single input error that starts as wanted.
func wantOneError(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("\n got %v\nwant %s", err, want)
	}
}

func TestBadFiles(t *testing.T) {
	const trace = "[traces.t]\nformat = 'openb'\npods = 'p'\n"
	for text, want := range map[string]string{
		"":                                       ": nodes: the scenario has no nodes",
		"\nseed = ":                              ":2: not valid TOML",
		"seed = 1\nseed = 2":                     ":2: seed: not valid TOML",
		"\nname = '\xe9'":                        ":2: the text is not UTF-8",
		"Seed = 1\n" + pool:                      `:1: Seed: unknown key; did you mean "seed"?`,
		"extend = 'a'\n" + pool:                  `:1: extend: unknown key; did you mean "extends"?`,
		"seed = -1\n" + pool:                     ":1: seed: must be at least 0, not -1",
		"name = 3\n" + pool:                      ":1: name: must be text in quotes, not 3",
		"until = 30\n" + pool:                    ":1: until: must be a duration with a unit",
		"until = 0\n" + pool:                     ":1: until: must be above 0",
		"until = 10:00:00\n" + pool:              ":1: until: must be a duration with a unit",
		"until = '36526d'\n" + pool:              ":1: until: must be at most 100 years",
		"expect = ['a < 1',\n'a = 1']":           `:2: expect.1: "a = 1" is not METRIC OP VALUE`,
		"measure.to = 0\n" + pool:                ":1: measure.to: must be after measure.from",
		"until='1h'\nmeasure.to='2h'\n" + pool:   ":2: measure.to: must not be after until",
		"until='1h'\nmeasure.from='1h'\n" + pool: ":2: measure.from: must be before until",

		"[nodes]\ncpu = 1":                             ":2: nodes.cpu: belongs in a table with a name",
		"[[nodes]]\ncpu = 1":                           ":1: nodes: must be named tables",
		"[nodes.w]\ncpu = 1":                           ":1: nodes.w.memory: is required",
		"[nodes.w]\ncpu = 1\nmemroy = 1":               `:3: nodes.w.memroy: unknown key; did you mean "memory"?`,
		"[nodes.w]\ncpu = 1\nmemory = '8GB'":           ":3: nodes.w.memory: must be a Kubernetes quantity",
		"[nodes.w]\ncpu = 1\nmemory = 'Gi'":            ":3: nodes.w.memory: must be a Kubernetes quantity",
		"[nodes.w]\ncpu = 1\nmemory = '9Ei'":           ":3: nodes.w.memory: must be at most",
		"[nodes.w]\ncpu = 1e14\nmemory = 1":            ":2: nodes.w.cpu: must be at most",
		"[nodes.W]\ncpu = 1\nmemory = 1":               `:1: nodes.W: "W" is not a valid name`,
		"[nodes.w]\ncpu=1\nmemory='9Pi'\ncount=1e3":    ":3: nodes.w.memory: is too large",
		pool + "count = 0":                             ":4: nodes.w.count: leaves the cluster with no nodes",
		pool + "count = 1.5":                           ":4: nodes.w.count: must be a whole number, not 1.5",
		pool + "count = 1000001":                       ":4: nodes.w.count: must be at most 1000000",
		pool + "[nodes.x]\ncpu=1\nmemory=1\ncount=1e6": ":7: nodes.x.count: brings the cluster to 1000001 nodes",
		pool + "gpus = 65":                             ":4: nodes.w.gpus: must be at most 64",
		pool + "price = -nan":                          ":4: nodes.w.price: must be a finite number",
		pool + "labels = 'a'":                          ":4: nodes.w.labels: must be a table",
		pool + "labels = { a.b = 'c' }":                ":4: nodes.w.labels.a: must be one value, not a table; a key with dots needs quotes",
		pool + "labels = { a = 'b c' }":                `:4: nodes.w.labels.a: "b c" is not a valid label value`,
		pool + "taints = ['a=b']":                      ":4: nodes.w.taints.0: must be a taint",
		pool + "taints = ['a:Noschedule']":             `:4: nodes.w.taints.0: "Noschedule" is not one of`,
		pool + "resources.cpu = 1":                     ":4: nodes.w.resources.cpu: does not belong in resources",
		pool + "resources.x = 0.5":                     ":4: nodes.w.resources.x: must be a whole quantity",
		pool + "[scheduler]\nqps = 0":                  ":5: scheduler.qps: must be above 0",
		pool + "[scheduler]\nqps = inf":                ":5: scheduler.qps: must be a finite number",
		pool + "[scheduler]\nscores.A = -1":            ":5: scheduler.scores.A: must be at least 0",
		pool + "[scheduler]\nties = 'fix'":             `:5: scheduler.ties: "fix" is not one of random, fixed`,

		trace:                          ":1: traces.t.nodes: is required when no [nodes.NAME]",
		trace + pool + "[workloads.t]": ":1: traces.t: has the same name as [workloads.t]",
	} {
		_, err := loadText(text)
		wantOneError(t, err, "s.toml"+want)
	}
}

func TestBadWorkloads(t *testing.T) {
	const required = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
	expression := func(text string) string {
		return required + " = [{ matchExpressions = [{ key = 'a', " + text + " }] }]"
	}
	for line, want := range map[string]string{
		"kind = 'pods'":      `kind: "pods" is not one of pod, job, cronjob, deployment, statefulset, daemonset, topology; did you mean "pod"?`,
		"cpu = -1":           "cpu: must not be negative",
		"cpu = nan":          "cpu: must be a Kubernetes quantity",
		"cpu = '1e99999999'": "cpu: must be a Kubernetes quantity",
		"gpu = 1.5":          "gpu: must be a share of one device",
		"priority = 3e9":     "priority: must be a whole number that fits in 32 bits",
		"duration = '-1s'":   "duration: must not be negative",

		"gpu = { dist = 'choice', values = [1, 2.5] }":           "gpu.values.1: must be a share of one device",
		"cpu = { dist = 'choice', values = [] }":                 "cpu.values: must not be empty",
		"cpu = { dist = 'choice', values = [1], weights = [] }":  "cpu.weights: has 0 weights for 1 values",
		"cpu = { dist = 'choice', values = [1], weights = [0] }": "cpu.weights: must not all be 0",
		"cpu = { dist = 'uniform', min = 2, max = 1 }":           "cpu.max: must not be below min",
		"cpu = { dist = 'lognormal', median = 2 }":               `cpu.sigma: is required for dist "lognormal"`,
		"cpu = { dist = 'exponential', mean = 2, max = 3 }":      `cpu.max: does not apply to dist "exponential"`,
		"cpu = { mean = 2 }":                                     "cpu.dist: is required",

		"arrival = { process = 'poisson', rate = 1 }":                  "arrival: would never end",
		"arrival = { process = 'poisson', rate = 1e-9 }\ncount = 4":    "arrival: would take more than 100 years",
		"arrival = { process = 'batches', size = 1 }":                  "arrival.every: is required",
		"arrival = { process = 'diurnal', rate = 1, amplitude = 1.1 }": "arrival.amplitude: must be at most 1",

		"spec.node_selector = {}":              `spec.node_selector: unknown key; did you mean "nodeSelector"?`,
		"spec.nodeSelector = { 'a b' = 'c' }":  `spec.nodeSelector."a b": "a b" is not a valid key`,
		"spec.hostNetwork = 'true'":            "spec.hostNetwork: must be true or false",
		"spec.tolerations = [{ value = 'a' }]": "spec.tolerations.0.operator: must be Exists",
		required + " = []":                     required + ": must have at least one term",
		expression("operator = 'in'"):          required + `.0.matchExpressions.0.operator: "in" is not one of`,
		expression("operator = 'In'"):          required + ".0.matchExpressions.0.values: must not be empty",
		expression("values = ['a']"):           required + ".0.matchExpressions.0.operator: is required",

		expression("operator = 'Gt', values = ['a']"):                        required + ".0.matchExpressions.0.values: must be one whole number",
		"spec.containers = [{ resources.limits.cpu = 1 }]\ncpu = 1":          "spec.containers.0.resources.limits.cpu: is also given outside spec",
		"spec.containers = [{ resources.limits.cpus = 1 }]":                  `spec.containers.0.resources.limits.cpus: unknown resource; did you mean "cpu"?`,
		"spec.containers = [{ resources = {limits.cpu=1, requests.cpu=2} }]": "spec.containers.0.resources.requests.cpu: must not be above its limit",
	} {
		_, err := loadText(web + line)
		wantOneError(t, err, "s.toml:5: workloads.web."+want)
	}
}

func TestMessagesNameTheLineWithinLists(t *testing.T) {
	const cordon = "[[events]]\nat = '1s'\ndo = 'cordon'\npool = 'w'\n"
	for text, want := range map[string]string{
		"[[events]]\nat = 1\ndo = 'cordon'\npool = 'w'\n" + cordon:               ":6: events.0.at: must be a duration",
		cordon + "[[events]]\nat = '1s'\n" + cordon:                              ":9: events.1.do: is required",
		cordon + cordon + "fore = '1s'\n" + cordon:                               ":13: events.1.fore: unknown key",
		"spec.tolerations = [\n{ key = 'a' },\n{ key = 'b',\neffect = 'x' },\n]": ":8: workloads.web.spec.tolerations.1.effect: ",
	} {
		_, err := loadText(web + text)
		wantOneError(t, err, "s.toml"+want)
	}
	s := mustLoad(t, web+cordon+strings.Replace(cordon, "1s", "2h", 1)+cordon, "until=1h")
	wantEqual(t, []string{"s.toml:10: events.1.at: is not before until (1h0m0s), so the event never happens"}, s.Warnings())
}

func TestBadOverrides(t *testing.T) {
	for set, want := range map[string]string{
		"seed":                  "must be KEY=VALUE",
		"a..b=1":                "must be KEY=VALUE",
		"seed=1\nuntil='1s'":    "seed: must be a whole number",
		"workloads.wbe.count=2": `workloads.wbe: [workloads] has no table "wbe"; did you mean "web"?`,
		"workloads.other={}":    `workloads.other: [workloads] has no table "other"; to add one`,
		"traces.t.mode=burst":   `traces.t: [traces] has no table "t"`,
		"nodes.w.cpu.mean=1":    "nodes.w.cpu.mean: nodes.w.cpu is 4 and has no keys",
		"expect.1=a<1":          "expect.1: no such item: expect has 1",
		"schedular.qps=1":       `schedular: unknown key; did you mean "scheduler"?`,
		"extends=a.toml":        "extends: can be given only in a file",
	} {
		_, err := loadText("expect = ['a < 1']\n"+web, set)
		if want = "--set " + set + ": " + want; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("\n got %v\nwant %s", err, want)
		}
	}
}

func TestManyMistakes(t *testing.T) {
	_, err := loadText(web + "cpu = { dist = 'choice', values = [" + strings.Repeat("-1,", 25) + "] }")
	lines := strings.Split(err.Error(), "\n")
	wantEqual(t, []string{"s.toml: and 5 more"}, lines[20:])
}

func TestWarnings(t *testing.T) {
	for line, want := range map[string]string{
		"memory = '128m'":    `memory: "128m" counts thousandths of a byte; did you mean "128Mi"?`,
		"memory = 512":       "memory: 512 is only 512 bytes",
		"cpu = '100M'":       "cpu: 100M is 100000000 cores",
		"cpu = 0.0001":       "cpu: 0.0001 is finer than a thousandth, and is rounded up to 1m",
		"cpu = 500":          "cpu: 500 is 500 cores",
		"cpu = 100":          "cpu: 100 is 100 cores",
		"cpu = '4Gi'":        "cpu: 4Gi is 4294967296 cores",
		"gpu_models = ['a']": "gpu_models: the workload has no gpu",

		"memory = { dist = 'choice', values = [1, 2] }":          "memory.values.0: 1 is only 1 bytes",
		"spec.containers = [{ resources.limits.memory = '1m' }]": `spec.containers.0.resources.limits.memory: "1m" counts`,

		"spec = { nodeName = 'w-0', nodeSelector.a = 'b' }":       "spec.nodeName: bypasses the scheduler, and the kubelet's own check of node sel",
		"spec = { nodeName = 'w-0', affinity.nodeAffinity = {} }": "spec.nodeName: bypasses the scheduler, and the kubelet's own check of node sel",
	} {
		got := mustLoad(t, web+line).Warnings()
		if want = "s.toml:5: workloads.web." + want; len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("\n got %q\nwant %s", got, want)
		}
	}
}

func TestLargeButRealQuantitiesGetNoWarning(t *testing.T) {
	if got := mustLoad(t, web+"cpu = 192\nmemory = '1288490188800m'", "nodes.w.cpu=500").Warnings(); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestAMessageNamesHowAFileWasSavedOrTyped(t *testing.T) {
	for text, want := range map[string]string{
		"seed =\u00a01":               "no-break spaces",
		"name = “a”":                  "curly quotes",
		"```toml\nseed = 1":           "remove any ```",
		"seed = 1\rname = 'a'":        "not CR alone",
		"My cluster\r\nseed = 1":      "needs a # in front",
		"kind: Pod":                   "use ksim import",
		`import.paths = ["C:\Users"]`: "Windows path in single quotes",
		web + "cpu = 0,5":             "decimal point",
		web + "cpu = '0,5'":           "decimal point",
		web + "duration = '1,5h'":     "decimal point",
		web + "memory = 64Gi\r\n":     "needs quotes",
		web + "start = 1h30m":         "needs quotes",
		web + "gpu_models = [16G]":    "needs quotes",
		web + "namespace = prod":      "text needs quotes",
		"expect = ['cost < 0,5']":     "decimal point",
	} {
		if _, err := loadText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
