package sim_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Three pods share a node that has room for two, so one of them waits. The scenario names no other
// file. For one that does, package load builds the Input.
func ExampleRun() {
	const text = `
nodes.worker = { count = 1, cpu = 4, memory = "16Gi" }
workloads.batch = { count = 3, cpu = 2, memory = "1Gi", duration = "10m" }
`
	sc, err := scenario.LoadFS(fstest.MapFS{"batch.toml": {Data: []byte(text)}}, "batch.toml")
	if err != nil {
		log.Fatal(err)
	}

	retried := 0
	sink := record.Sink{Pod: func(pod *record.Pod) error {
		if pod.Attempts > 1 {
			retried++
		}
		return nil
	}}
	result, err := sim.Run(context.Background(), sim.Input{Scenario: sc}, sink)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println("succeeded:", result.Metrics.Get("pods_succeeded"))
	fmt.Println("did not fit at first:", retried)
	fmt.Println("bottleneck:", result.Metrics.Get("startup_bottleneck"))
	// Output:
	// succeeded: 3
	// did not fit at first: 1
	// bottleneck: node_capacity
}
