package load_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"path/filepath"
	"testing/fstest"

	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// The scenario replays a trace of three builds. The first fills a node for ten minutes,
// so the other two wait for it unless there is a second node.
func ExampleFile() {
	for _, set := range []string{"nodes.worker.count=1", "nodes.worker.count=2"} {
		in, err := load.File("testdata/builds.toml", set)
		if err != nil {
			log.Fatal(err)
		}
		result, err := sim.Run(context.Background(), in, record.Sink{})
		if err != nil {
			log.Fatal(err)
		}
		seconds, _ := result.Metrics.Get("sim_seconds").Number()
		fmt.Printf("%s: %v builds in %.0f minutes\n", set, result.Metrics.Get("pods_succeeded"), seconds/60)
	}
	// Output:
	// nodes.worker.count=1: 3 builds in 15 minutes
	// nodes.worker.count=2: 3 builds in 10 minutes
}

// The scenario and the manifests that it imports are held in memory. A variant of the scenario
// shares the import, which is opened only once.
func ExampleInput() {
	files := fstest.MapFS{
		"shop.toml": {Data: []byte(`
until = "1m"
import.paths = ["web.yaml"]
nodes.worker = { count = 1, cpu = 4, memory = "16Gi" }
`)},
		"web.yaml": {Data: []byte(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, resources: {requests: {cpu: 1}}}
`)},
	}
	open := func(path scenario.Path) (fs.File, error) {
		name := filepath.Base(string(path)) // The path has been made absolute.
		fmt.Println("opening", name)
		return files.Open(name)
	}

	oneNode, err := scenario.LoadFS(files, "shop.toml")
	if err != nil {
		log.Fatal(err)
	}
	twoNodes, err := oneNode.With("nodes.worker.count=2")
	if err != nil {
		log.Fatal(err)
	}

	var earlier []sim.Input
	for _, sc := range []*scenario.Scenario{oneNode, twoNodes} {
		in, err := load.Input(sc, open, earlier...)
		if err != nil {
			log.Fatal(err)
		}
		earlier = append(earlier, in)
		result, err := sim.Run(context.Background(), in, record.Sink{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Metrics.Get("pods_started"), "replicas started")
	}
	// Output:
	// opening web.yaml
	// 4 replicas started
	// 6 replicas started
}
