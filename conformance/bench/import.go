package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/simtest/bigdump"
)

// importNodes is the most that Kubernetes supports.
const importNodes = 5000

// imports sets ksim import, on one file of a whole cluster, against parsing each of its items and no more.
// It runs each once, whatever the rounds, since that takes minutes.
func (b *bench) imports() error {
	header := "\n| Import | File MiB | CPU-seconds | Parser alone | Share of its rate | Peak MiB " +
		"| Snapshot MiB | CPU-seconds to validate that | Peak MiB |\n|---|---|---|---|---|---|---|---|---|\n"
	for _, format := range []bigdump.Format{bigdump.YAML, bigdump.JSON} {
		name := "import-" + string(format)
		if !b.only.MatchString(name) {
			continue
		}
		row, err := b.importRow(format)
		if err != nil {
			return err
		}
		fmt.Printf("%s| %s | %s |\n", header, name, row)
		header = ""
	}
	return nil
}

func (b *bench) importRow(format bigdump.Format) (string, error) {
	path := filepath.Join(b.scratch, "cluster."+string(format))
	f, err := os.Create(path)
	if err != nil {
		return "", err
	}
	defer os.Remove(path)
	if err := errors.Join(bigdump.WriteList(f, format, bigdump.Items(format, importNodes)), f.Close()); err != nil {
		return "", err
	}
	importing, err := b.measure([]string{"import", path})
	if err != nil {
		return "", err
	}
	out := filepath.Join(b.scratch, "out")
	validating, err := b.measureProcess([]string{"validate", filepath.Join(out, "scenario.toml")})
	if err != nil {
		return "", err
	}
	parser, err := parseAlone(format, importNodes)
	if err != nil {
		return "", err
	}
	file, fileErr := os.Stat(path)
	snapshot, err := os.Stat(filepath.Join(out, "snapshot.json.gz"))
	if err := errors.Join(fileErr, err); err != nil {
		return "", err
	}
	return fmt.Sprintf("%d | %.0f | %.0f | %.2f | %.0f | %d | %.1f | %.0f",
		file.Size()>>20, importing.cpuSeconds, parser, parser/importing.cpuSeconds, importing.peakMiB,
		snapshot.Size()>>20, validating.cpuSeconds, validating.peakMiB), nil
}

// parseAlone returns the CPU-seconds in which the usual parser makes a tree of each item, less those of making the items.
func parseAlone(format bigdump.Format, nodes int) (float64, error) {
	parse := func(item []byte) error { return yaml.Unmarshal(item, new(yaml.Node)) }
	if format == bigdump.JSON {
		parse = func(item []byte) error { return json.Unmarshal(item, new(any)) }
	}
	// With a heap of next to nothing, the collector would run all the time, and make the parser seem slow.
	ballast := make([]byte, 256<<20)
	defer runtime.KeepAlive(ballast)
	var seconds [2]float64
	for i, take := range []func([]byte) error{parse, func([]byte) error { return nil }} {
		before, err := cpuTime()
		for item := range bigdump.Items(format, nodes) {
			err = errors.Join(err, take([]byte(item)))
		}
		after, afterErr := cpuTime()
		if err := errors.Join(err, afterErr); err != nil {
			return 0, err
		}
		seconds[i] = (after - before).Seconds()
	}
	return seconds[0] - seconds[1], nil
}
