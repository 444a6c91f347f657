package output

import (
	"context"
	"errors"

	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/report"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// RunExtras asks for files that a run does not write by default.
type RunExtras struct{ Probes, KubeletLogs bool }

// Run simulates into a result folder, which changes only if all goes well.
func Run(
	ctx context.Context, in sim.Input, options Options, extras RunExtras, progress func(record.Progress),
) (*record.Result, error) {
	f, err := open(options, in.Scenario)
	if err != nil {
		return nil, err
	}
	defer f.Abort()

	sink := record.Sink{Progress: progress}
	var streams streams
	var slowest report.Slowest
	if !options.SummaryOnly {
		sink.Pod = stream(f, &streams, "pods", tables.NewPods)
		sink.Job = stream(f, &streams, "jobs", tables.NewJobs)
		sink.Volume = stream(f, &streams, "volumes", tables.NewVolumes)
		feedReport(&sink, &slowest)
	}
	var probed startup.Collector
	if extras.Probes || extras.KubeletLogs {
		sink.Probe = probed.Add
	}
	var run *sim.Result
	if streams.err == nil {
		run, err = sim.Run(ctx, in, sink)
	}
	if err := errors.Join(err, streams.close()); err != nil {
		return nil, err
	}

	result := &run.Result
	f.origin.Judge(in.Scenario.Expect, result.Metrics)
	writeSummary(f, result, tables.WriteSummary)
	if !options.SummaryOnly {
		writeTable(f, "nodes", result, tables.WriteNodes)
		writeTable(f, "timeline", result, tables.WriteTimeline)
		writeTable(f, "causes", result, tables.WriteCauses)
		if len(result.Availability) > 0 {
			writeTable(f, "availability", result, tables.WriteAvailability)
		}
		if result.Queues != nil {
			writeTable(f, "queues", result, tables.WriteQueues)
		}
		if result.Scaling != nil {
			writeTable(f, "scaling", result, tables.WriteScaling)
		}
		if len(result.Topologies) > 0 {
			writeTable(f, "topologies", result, tables.WriteTopologies)
		}
		if len(result.Fill) > 0 {
			writeTable(f, "fill", result, tables.WriteFill)
		}
		f.report(report.ForRun(in.Scenario, result, &slowest), plots.ForRun(result), options)
	}
	if extras.Probes {
		f.writeProbes(probed.Set(), options)
	}
	if extras.KubeletLogs {
		f.writeKubeletLogs(probed.Set())
	}
	return result, f.commit()
}
