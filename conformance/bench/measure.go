package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cost is what one whole process took.
type cost struct{ cpuSeconds, wallSeconds, peakMiB, pods float64 }

// measure runs ksim once, into an empty folder.
func (b *bench) measure(args []string) (cost, error) {
	out := filepath.Join(b.scratch, "out")
	if err := os.RemoveAll(out); err != nil {
		return cost{}, err
	}
	c, err := b.measureProcess(append(slices.Clone(args), "--out", out))
	if err != nil || args[0] != "run" {
		return c, err
	}
	var summary struct {
		Metrics struct {
			Pods float64 `json:"pods_created"`
		}
	}
	text, err := os.ReadFile(filepath.Join(out, "summary.json"))
	if err == nil {
		err = json.Unmarshal(text, &summary)
	}
	c.pods = summary.Metrics.Pods
	return c, err
}

// measureProcess runs ksim once.
func (b *bench) measureProcess(args []string) (cost, error) {
	command := exec.Command(b.ksim, args...)
	start := time.Now()
	if text, err := command.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%v: %w\n%s", command.Args, err, text)
	}
	state := command.ProcessState
	c := cost{
		cpuSeconds:  (state.UserTime() + state.SystemTime()).Seconds(),
		wallSeconds: time.Since(start).Seconds(),
		peakMiB:     float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
	}
	if runtime.GOOS == "darwin" { // Linux counts Maxrss in KiB, and macOS in bytes.
		c.peakMiB /= 1024
	}
	return c, nil
}

// medians runs the commands in turn, round after round, so that a slow spell of the machine falls on all alike.
func (b *bench) medians(eachRound func() error, commands ...[]string) ([]cost, error) {
	costs := make([][]cost, len(commands))
	for range b.rounds {
		if eachRound != nil {
			if err := eachRound(); err != nil {
				return nil, err
			}
		}
		for i, args := range commands {
			c, err := b.measure(args)
			if err != nil {
				return nil, err
			}
			costs[i] = append(costs[i], c)
		}
	}
	var middles []cost
	for _, rounds := range costs {
		var cpu, wall, peak []float64
		for _, c := range rounds {
			cpu = append(cpu, c.cpuSeconds)
			wall = append(wall, c.wallSeconds)
			peak = append(peak, c.peakMiB)
		}
		middles = append(middles, cost{median(cpu), median(wall), median(peak), rounds[0].pods})
	}
	return middles, nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
