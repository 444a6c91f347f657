package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/internal/study/sweep/slurm"
)

type sweepFlags struct {
	from                   scenarioFlags
	to                     outputFlags
	varies                 []string
	seeds, parallel, tasks int
	shard                  string
	slurm                  bool
}

func sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep SCENARIO --vary KEY=A,B,...",
		Short: "Run a grid of values, on this machine or on Slurm",
		Long: "Run a scenario with every combination of some keys' values. Each finished run is\n" +
			"kept, so the same command resumes a sweep that was stopped, or merges its shards.",
		Example: "  ksim sweep burst --vary scheduler.qps=50,100,200 --vary scheduler.burst=100,1000\n" +
			"  ksim sweep my.toml --vary nodes.worker.count=50,100,200 --seeds 30 --slurm",
		RunE: func(cmd *cobra.Command, args []string) error {
			shard, err := f.check(cmd)
			if err != nil {
				return err
			}
			s, err := f.grid(cmd, args[0])
			if err != nil {
				return err
			}
			for path, checksum := range s.Files() {
				originOf(cmd).AddFile(path, checksum)
			}
			f.to.defaultDir(cmd, s.Base.Name, s.Base)
			warnOfInput(cmd, s.Warnings())
			work := &sweepWork{sweepFlags: &f, cmd: cmd, scenario: args[0], shard: shard}
			s.Say = func(text string) { work.say("%s", text) }
			if cmd.Flags().Changed("shard") {
				return work.runShard(s)
			}
			return work.runAll(s)
		},
	}
	f.from.register(cmd)
	f.to.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.varies, "vary", nil, "try each value in `KEY=A,B,...` (repeatable)")
	flags.IntVar(&f.seeds, "seeds", 1, "run each combination with `N` seeds, counting up from the scenario's")
	flags.StringArrayVar(&f.from.metrics, "metric", nil,
		"plot and describe the metric `M` (repeatable; default: those that vary)")
	flags.IntVar(&f.parallel, "parallel", 0, "do `N` runs at once (default: all cores, or 1 in each Slurm task)")
	flags.StringVar(&f.shard, "shard", "", "do only part `I/N` of the runs, with I from 0, and do not merge")
	flags.BoolVar(&f.slurm, "slurm", false, "do the runs as a Slurm job array, wait, and merge")
	flags.IntVar(&f.tasks, "slurm-tasks", slurm.MaxTasks, "split the runs among at most `N` tasks")
	return cmd
}

// check refuses flags that make no sense, fills in --parallel, and returns the runs to do.
func (f *sweepFlags) check(cmd *cobra.Command) (sweep.Shard, error) {
	given := cmd.Flags().Changed
	if !given("parallel") {
		f.parallel = runtime.GOMAXPROCS(0)
		if f.slurm {
			f.parallel = 1
		}
	}
	var err error
	switch {
	case f.parallel < 1:
		err = input.Errorf("--parallel must be at least 1, not %d", f.parallel)
	case f.tasks < 1 || f.tasks > slurm.MaxTasks:
		err = input.Errorf("--slurm-tasks must be from 1 to %d, not %d", slurm.MaxTasks, f.tasks)
	case given("slurm-tasks") && !f.slurm:
		err = input.Errorf("--slurm-tasks needs --slurm")
	case given("shard") && f.slurm:
		err = input.Errorf("--slurm makes its own shards; leave out --shard")
	case given("shard"):
		return sweep.ParseShard(f.shard)
	case f.slurm:
		err = slurm.Check()
	}
	return sweep.Whole, err
}

func (f *sweepFlags) grid(cmd *cobra.Command, scenario string) (*sweep.Sweep, error) {
	varies := make([]experiment.Vary, len(f.varies))
	for i, text := range f.varies {
		vary, err := experiment.ParseVary(text)
		if err != nil {
			return nil, err
		}
		varies[i] = vary
	}
	base, err := f.from.loadScenario(cmd, scenario)
	if err != nil {
		return nil, err
	}
	return sweep.New(cmd.Context(), base, varies, f.seeds, f.from.metrics)
}

// taskArgs returns the arguments that give a Slurm task the same sweep.
func (f *sweepFlags) taskArgs(s *sweep.Sweep, scenario string) []string {
	args := []string{
		"--out=" + f.to.Dir,
		fmt.Sprint("--seed=", s.Base.Seed),
		fmt.Sprint("--seeds=", f.seeds),
		fmt.Sprint("--parallel=", f.parallel),
	}
	for _, set := range f.from.sets {
		args = append(args, "--set="+set)
	}
	for _, metric := range catalog.OfControllers(f.from.metrics) { // These change what a run reports.
		args = append(args, "--metric="+metric.FullName)
	}
	for _, vary := range f.varies {
		args = append(args, "--vary="+vary)
	}
	return append(args, "--", scenario)
}
