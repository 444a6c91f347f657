package hpa

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing/fstest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const until = 30 * time.Minute

// trial is one service, and what happens to it.
type trial struct {
	*rand.Rand
	seed       uint64
	isImported bool
	kind       string
	start      time.Duration
	replicas   int32
	hpa        autoscalingv2.HorizontalPodAutoscalerSpec
	// specs has the pods' spec before the rollout, and after it.
	specs     [2]corev1.PodSpec
	readyTime string

	// The load is a wave unless it has steps.
	steps           []step
	mean, amplitude float64
	period          time.Duration

	// A time of 0 stands for no such event.
	failAt, failFor, rolloutAt, scaleAt time.Duration
	scaleTo                             int32
}

type step struct {
	at    time.Duration
	milli int64
}

func oneOf[T any](c *trial, choices ...T) T { return choices[c.IntN(len(choices))] }

func (c *trial) chance(p float64) bool { return c.Float64() < p }

// sometime is never the time of a sync, at which the order of the two would be open.
func (c *trial) sometime(p float64) time.Duration {
	if !c.chance(p) {
		return 0
	}
	return time.Duration(60+c.IntN(1200))*time.Second + 400*time.Millisecond
}

func draw(seed uint64) *trial {
	c := &trial{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed}
	c.isImported = c.chance(0.35)
	c.kind = oneOf(c, "Deployment", "Deployment", "StatefulSet")
	c.replicas = 1 + c.Int32N(20)
	c.readyTime = oneOf(c, `"0s"`, `"8s"`, `"50s"`, `"330s"`, `{ dist = "exponential", mean = "40s" }`)
	request := oneOf[int64](c, 100, 250, 333, 1000)
	c.specs = [2]corev1.PodSpec{c.podSpec(request), c.podSpec(request * 2)}
	c.drawHPA(request)
	c.drawLoad(request)
	c.failAt = c.sometime(0.45)
	c.failFor = oneOf(c, 30*time.Second, 200*time.Second, 900*time.Second)
	c.scaleAt = c.sometime(0.25)
	c.scaleTo = oneOf[int32](c, 0, 1, 9, 45)
	if !c.isImported {
		c.start = oneOf(c, 0, 7*time.Second)
		c.rolloutAt = c.sometime(0.3)
	}
	return c
}

func asking(name string, milli int64) corev1.Container {
	cpu := corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(milli, resource.DecimalSI)}
	return corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: cpu}}
}

func (c *trial) podSpec(request int64) corev1.PodSpec {
	spec := corev1.PodSpec{Containers: []corev1.Container{asking("app", request)}}
	if c.isImported && c.chance(0.5) {
		sidecar := asking("proxy", 50)
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		if c.chance(0.15) {
			sidecar.Resources.Requests = nil
		}
		spec.InitContainers = []corev1.Container{asking("setup", 2*request), sidecar}
	}
	return spec
}

func (c *trial) drawHPA(request int64) {
	onResource := func(name corev1.ResourceName, target autoscalingv2.MetricTarget) autoscalingv2.MetricSpec {
		source := &autoscalingv2.ResourceMetricSource{Name: name, Target: target}
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: source}
	}
	percent := autoscalingv2.MetricTarget{Type: "Utilization", AverageUtilization: new(oneOf[int32](c, 30, 50, 65, 80, 150))}
	amount := autoscalingv2.MetricTarget{
		Type:         "AverageValue",
		AverageValue: resource.NewMilliQuantity(request*oneOf[int64](c, 4, 7)/10, resource.DecimalSI),
	}
	metrics := []autoscalingv2.MetricSpec{onResource("cpu", percent), onResource("cpu", amount), onResource("memory", percent)}
	c.hpa = autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: c.kind, Name: "web"},
		MinReplicas:    new(oneOf[int32](c, 1, 1, 3, 6)),
		MaxReplicas:    oneOf[int32](c, 12, 25, 40),
		Metrics:        metrics[:1],
	}
	if c.isImported {
		c.hpa.Metrics = oneOf(c, metrics[:1], metrics[:1], metrics[1:2], metrics[1:2], metrics[:2], metrics[1:])
	}
	if c.chance(0.65) {
		c.hpa.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: c.rules(), ScaleDown: c.rules()}
	}
}

func (c *trial) rules() *autoscalingv2.HPAScalingRules {
	if c.chance(0.15) {
		return nil
	}
	rules := &autoscalingv2.HPAScalingRules{}
	if c.chance(0.7) {
		rules.StabilizationWindowSeconds = new(oneOf[int32](c, 0, 0, 20, 60, 180))
	}
	if c.chance(0.5) {
		rules.Tolerance = new(resource.MustParse(oneOf(c, "0", "20m", "70m", "300m")))
	}
	if c.chance(0.5) {
		rules.SelectPolicy = new(oneOf[autoscalingv2.ScalingPolicySelect](c, "Max", "Min", "Min", "Min", "Disabled"))
	}
	for range c.IntN(4) {
		policy := autoscalingv2.HPAScalingPolicy{Type: "Pods", Value: 1 + c.Int32N(5)}
		if c.chance(0.5) {
			policy = autoscalingv2.HPAScalingPolicy{Type: "Percent", Value: oneOf[int32](c, 10, 25, 50, 100, 200)}
		}
		policy.PeriodSeconds = oneOf[int32](c, 15, 40, 60, 300, 900)
		rules.Policies = append(rules.Policies, policy)
	}
	return rules
}

func (c *trial) drawLoad(request int64) {
	if c.chance(0.3) {
		c.mean = float64(request * int64(2+c.IntN(10)))
		c.amplitude = oneOf(c, 0.2, 0.6, 1)
		c.period = oneOf(c, 7*time.Minute, 20*time.Minute, 2*time.Hour)
		return
	}
	var at time.Duration
	level := 4 * float64(request)
	for at < until {
		// Small changes test the tolerances, and large ones the limits.
		level *= 0.8 + 0.4*c.Float64()
		if c.chance(0.5) {
			level = float64(request) * math.Max(0, 30*c.Float64()*c.Float64()-0.5)
		}
		c.steps = append(c.steps, step{at, int64(level)})
		at += time.Duration(5+c.IntN(oneOf(c, 60, 600))) * time.Second
	}
}

func (c *trial) loadAt(at time.Duration) (milli int64) {
	if c.steps == nil {
		return int64(math.Round(c.mean * (1 + c.amplitude*math.Sin(2*math.Pi*at.Seconds()/c.period.Seconds()))))
	}
	for _, s := range c.steps {
		if s.at <= at {
			milli = s.milli
		}
	}
	return milli
}

// files returns the trial as ksim reads it. A call takes a microsecond, so that what a sync does comes after it.
func (c *trial) files() fstest.MapFS {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	files := fstest.MapFS{}
	line("seed = %d\nuntil = %q", c.seed, until)
	line(`api = { latency = "1us", watch_delay = "0s" }`)
	line(`kubelet = { sandbox_time = "5300ms", container_time = "0s", runtime_slots = 100 }`)
	line(`nodes.n = { count = 4, cpu = 8, memory = "64Gi" }`)
	name := "web"
	if c.isImported {
		name = "default/web"
		files["dump.json"] = &fstest.MapFile{Data: c.manifests()}
		line("[import]\npaths = [\"dump.json\"]\nready_time = %s\n[import.workloads.%q]", c.readyTime, name)
	} else {
		line("[workloads.web]\nkind = %q\nstart = %q", strings.ToLower(c.kind), c.start)
		line("count = %d\ncpu = %q\nready_time = %s", c.replicas, c.specs[0].Containers[0].Resources.Requests.Cpu(), c.readyTime)
		if c.kind == "StatefulSet" {
			line(`pod_management = "parallel"`)
		}
		percent := *c.hpa.Metrics[0].Resource.Target.AverageUtilization
		line("hpa.min = %d\nhpa.max = %d\nhpa.target_cpu_pct = %d", *c.hpa.MinReplicas, c.hpa.MaxReplicas, percent)
		if c.hpa.Behavior != nil { // JSON with no colon in its texts is TOML but for those.
			line("hpa.behavior = %s", strings.ReplaceAll(string(asJSON(c.hpa.Behavior)), ":", " = "))
		}
	}
	line("load = %s", c.loadTOML())
	if c.failAt > 0 {
		line("[[events]]\nat = %q\ndo = \"fail_node\"\nnode = %q\nfor = %q", c.failAt, failingNode, c.failFor)
	}
	if c.scaleAt > 0 {
		line("[[events]]\nat = %q\ndo = \"scale\"\nworkload = %q\ncount = %d", c.scaleAt, name, c.scaleTo)
	}
	if c.rolloutAt > 0 {
		cpu := c.specs[1].Containers[0].Resources.Requests.Cpu()
		line("[[events]]\nat = %q\ndo = \"rollout\"\nworkload = %q\ncpu = %q", c.rolloutAt, name, cpu)
	}
	files["scenario.toml"] = &fstest.MapFile{Data: []byte(text.String())}
	return files
}

const failingNode = "n-0"

func (c *trial) loadTOML() string {
	if c.steps == nil {
		return fmt.Sprintf(`{ process = "diurnal", cpu = "%.0fm", amplitude = %g, period = %q }`, c.mean, c.amplitude, c.period)
	}
	var steps []string
	for _, s := range c.steps {
		steps = append(steps, fmt.Sprintf(`{ at = %q, cpu = "%dm" }`, s.at, s.milli))
	}
	return "{ steps = [" + strings.Join(steps, ", ") + "] }"
}

var (
	webLabels = map[string]string{"app": "web"}
	webName   = metav1.ObjectMeta{Namespace: "default", Name: "web"}
)

func (c *trial) autoscaler() *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: webName,
		Spec:       *c.hpa.DeepCopy(),
	}
}

func (c *trial) manifests() []byte {
	kind := metav1.TypeMeta{APIVersion: "apps/v1", Kind: c.kind}
	selector := &metav1.LabelSelector{MatchLabels: webLabels}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: webLabels}, Spec: c.specs[0]}
	set := asJSON(appsv1.Deployment{
		TypeMeta: kind, ObjectMeta: webName,
		Spec: appsv1.DeploymentSpec{Replicas: &c.replicas, Selector: selector, Template: template},
	})
	if c.kind == "StatefulSet" {
		set = asJSON(appsv1.StatefulSet{
			TypeMeta: kind, ObjectMeta: webName,
			Spec: appsv1.StatefulSetSpec{Replicas: &c.replicas, Selector: selector, Template: template},
		})
	}
	return fmt.Appendf(nil, "[%s,\n%s]\n", set, asJSON(c.autoscaler()))
}

func asJSON[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
