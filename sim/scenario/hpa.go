package scenario

import (
	"cmp"
	"iter"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/schema"
)

var hpaRules = []schema.Rule{
	schema.Defaults[CPULoad](loadDefaults),
	schema.Check(checkLoad),
	schema.Check(checkHPA),
	schema.Check(checkImportedWorkload),
	schema.Check(func(r *autoscalingv2.HPAScalingRules, at schema.Cursor) { refuse(at, admit.CheckScalingRules(r)) }),
	schema.Check(func(p *autoscalingv2.HPAScalingPolicy, at schema.Cursor) { refuse(at, admit.CheckScalingPolicy(p)) }),
}

// CPULoad is the CPU that a set's serving replicas use together, over time. It has one of Steps, Process and File,
// and the fields of the other two forms are zero.
type CPULoad struct {
	Steps []LoadStep `key:"steps" doc:"The load from each time on. It is 0 before the first."`

	Process   Process       `key:"process" enum:"diurnal" doc:"Or else, a sine wave that starts at its mean, and rises."`
	CPU       MilliCPU      `key:"cpu" doc:"diurnal: the mean, in cores."`
	Amplitude float64       `key:"amplitude" min:"0" max:"1" doc:"diurnal: how far the load swings, as a fraction of cpu."`
	Period    time.Duration `key:"period" above:"0" doc:"diurnal: the length of one cycle. Default: 1d."`

	File        Path              `key:"file" doc:"Or else, a table with a row for each step."`
	Time        string            `key:"time" doc:"file: the column of times or dates."`
	Value       string            `key:"value" doc:"file: the column of loads."`
	CPUPerUnit  resource.Quantity `key:"cpu_per_unit" doc:"file: the cores that a value of 1 stands for. Default: 1."`
	TimeUnit    string            `key:"time_unit" enum:"ns,us,ms,s,m,h,d,unix_s,unix_ms,unix_us,unix_ns" doc:"file: what plain numbers in the column of times count. Absent: seconds."`
	SkipBadRows bool              `key:"skip_bad_rows" doc:"file: report the rows that have a mistake, and go on without them. Default: false."`
}

// LoadStep is a load from some time on.
type LoadStep struct {
	At  time.Duration `key:"at" required:"" doc:"The time, from the start of the run."`
	CPU MilliCPU      `key:"cpu" required:"" doc:"The cores in use from then on."`
}

// HPA is a HorizontalPodAutoscaler on CPU utilization.
type HPA struct {
	Min              int                                            `key:"min" default:"1" min:"1" doc:"The fewest replicas."`
	Max              int                                            `key:"max" required:"" min:"1" max:"20000000" doc:"The most replicas."`
	TargetCPUPercent int                                            `key:"target_cpu_pct" default:"80" min:"1" max:"100000" doc:"The use of CPU to aim for, as a percentage of the pods' requests."`
	Behavior         *autoscalingv2.HorizontalPodAutoscalerBehavior `key:"behavior" doc:"scaleUp and scaleDown, spelled as in Kubernetes. Even an empty table changes the rules."`
}

// ImportedWorkload adds to an imported controller what no manifest says.
type ImportedWorkload struct {
	// Name is NAMESPACE/NAME, or NAMESPACE/KIND/NAME.
	Name string   `key:"*"`
	Load *CPULoad `key:"load" whole:"" doc:"Its load, with the keys of workloads.NAME.load. Required."`
	HPA  *HPA     `key:"hpa" doc:"An HPA in place of any imported one, with the keys of workloads.NAME.hpa."`
}

func refuse(at schema.Cursor, problem error) {
	if problem != nil {
		at.Errorf("%v", problem)
	}
}

func loadDefaults(at schema.Cursor) {
	if at.Has("process") {
		at.Default("period", "1d")
	} else if at.Has("file") {
		at.Default("cpu_per_unit", "1")
	}
}

func checkLoad(l *CPULoad, at schema.Cursor) {
	switch {
	case at.Has("process"):
		at.Variant("process", []string{"cpu", "amplitude", "period"})
		checkLoadSize(l.CPU, at.At("cpu"))
	case at.Has("file"):
		isWhole := at.Variant("file", []string{"time", "value"}, "cpu_per_unit", "time_unit", "skip_bad_rows")
		if isWhole {
			checkLoadFile(l, at)
		}
	case len(l.Steps) > 0:
		checkSteps(l.Steps, at)
	default:
		at.Errorf(`needs steps, a process or a file, as in { steps = [{ at = "0s", cpu = 2 }] }`)
	}
}

func checkLoadFile(l *CPULoad, at schema.Cursor) {
	switch {
	case l.Time == "":
		at.At("time").Errorf("must name a column")
	case l.Value == "":
		at.At("value").Errorf("must name a column")
	case l.CPUPerUnit.IsZero():
		at.At("cpu_per_unit").Errorf("must be above 0")
	}
}

func checkSteps(steps []LoadStep, load schema.Cursor) {
	for _, key := range load.Node.Keys() {
		if key != "steps" {
			load.At(key).Errorf("does not apply to a load with steps")
		}
	}
	for i, step := range steps {
		at := load.At("steps").Item(i)
		if i > 0 && step.At <= steps[i-1].At {
			at.At("at").Errorf("must be after that of the step before it, %v", steps[i-1].At)
		}
		checkLoadSize(step.CPU, at.At("cpu"))
	}
}

func checkLoadSize(cpu MilliCPU, at schema.Cursor) {
	if cpu > bounds.LoadMilli {
		at.Errorf("must be at most %d cores", bounds.LoadMilli/1000)
	}
}

func checkHPA(h *HPA, at schema.Cursor) {
	if h.Min > h.Max {
		at.At("min").Errorf("must not be above max (%d), but is %d", h.Max, h.Min)
	}
}

func checkImportedWorkload(w *ImportedWorkload, at schema.Cursor) {
	if w.Load == nil {
		at.At("load").Errorf("is required")
	}
}

// checkLoads checks the loads and HPAs against their workloads, and against the end of the run.
func checkLoads(s *Scenario, at schema.Cursor) {
	checkEnd := func(l *CPULoad, at schema.Cursor) {
		if l != nil && l.Process == Diurnal && s.Until == nil {
			at.Errorf(`a diurnal load goes on for ever, so the scenario needs until, such as until = "7d"`)
		}
	}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		here := at.At("workloads", w.Name)
		checkEnd(w.Load, here.At("load"))
		switch {
		case w.HPA == nil:
		case w.Load == nil:
			here.At("hpa").Errorf(`needs a load to follow, such as load = { steps = [{ at = "0s", cpu = 2 }] }`)
		case *w.Count == 0:
			here.At("count").Warnf("is 0, and an HPA leaves alone a workload that has no replicas")
		}
	}
	if s.Import != nil {
		for _, w := range s.Import.Workloads {
			checkEnd(w.Load, at.At("import", "workloads", w.Name, "load"))
		}
	}
}

// Loads returns the loads of the scenario's own workloads and of imported ones, each with its workload's name.
func (s *Scenario) Loads() iter.Seq2[string, *CPULoad] {
	return func(yield func(string, *CPULoad) bool) {
		for i := range s.Workloads {
			if w := &s.Workloads[i]; w.Load != nil && !yield(w.Name, w.Load) {
				return
			}
		}
		for _, w := range cmp.Or(s.Import, &Import{}).Workloads {
			if !yield(w.Name, w.Load) {
				return
			}
		}
	}
}
