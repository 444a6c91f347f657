package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/manifest"
	"github.com/ksim/ksim/internal/input/nodegroup"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

// What an import writes.
const (
	scenarioFile = "scenario.toml"
	snapshotFile = "snapshot.json.gz"
)

// standardInput names that in messages, and the scenario that is made from it.
const standardInput = "stdin"

func importCommand() *cobra.Command {
	var to outputFlags
	var cluster liveFlags
	cmd := &cobra.Command{
		Use:   "import {PATH... | --live}",
		Short: "Write a scenario for a cluster, a dump or manifests",
		Long: "Write a scenario for files and folders of Kubernetes objects, and a snapshot of them with no secrets.\n" +
			"Says what they hold, and what of it is not modelled. The path - is standard input.",
		Example: "  kubectl get nodes,pods -A -o yaml > prod.yaml\n  ksim import prod.yaml\n" +
			"  helm template ./chart | ksim import prod.yaml -\n  ksim import --live --context prod",
		Args: cluster.checkArgs,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if cluster.isOn {
				return importLive(cmd, cluster.Options, to)
			}
			return runImport(cmd, paths, to)
		},
	}
	cluster.register(cmd)
	cmd.Flags().StringVar(&to.Dir, "out", "", "write the scenario and its snapshot to `DIR` (default results/NAME)")
	cmd.Flags().BoolVar(&to.json, "json", false, "print the result as JSON, and nothing else, on standard output")
	return cmd
}

func runImport(cmd *cobra.Command, paths []string, to outputFlags) error {
	sources, err := sourcesOf(paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	name := strings.TrimSuffix(filepath.Base(sources[0].Path), ".gz")
	return importFrom(cmd, strings.TrimSuffix(name, filepath.Ext(name)), sources, to)
}

func sourcesOf(paths []string, stdin io.Reader) (sources []manifest.Source, err error) {
	for i, path := range paths {
		absolute, err := filepath.Abs(path)
		switch {
		case err != nil || path == "":
			return nil, input.Errorf("%q is not a path", path)
		case path != "-":
			sources = append(sources, manifest.Source{Path: absolute})
		case slices.Contains(paths[:i], "-"):
			return nil, input.Errorf("- is given twice, and standard input can be read only once")
		default:
			// The wrapper hides Seek, since a file that the shell hands over need not be at its start.
			sources = append(sources, manifest.Source{Path: standardInput, Stream: io.NopCloser(stdin)})
		}
	}
	return sources, nil
}

// imported is an import that has been read and checked.
type imported struct {
	dump     *manifest.Dump
	warnings []string
	// paths lists the files and folders that were opened.
	paths []string
}

func readImport(sc *scenario.Scenario, sources []manifest.Source) (im imported, err error) {
	im.dump, err = manifest.Import(sources, func(path string) (fs.File, error) {
		f, err := os.Open(path)
		im.paths = append(im.paths, path)
		return f, err
	})
	if err == nil {
		im.warnings, err = importWarnings(sc, im.dump)
	}
	return im, err
}

// write puts the scenario and the snapshot in a folder.
func (im imported) write(to output.Options, scenarioText []byte) error {
	names := origin.ShortNames(im.paths)
	var snapshot bytes.Buffer
	rename := func(path string) string { return cmp.Or(names[path], filepath.Base(path)) }
	if err := im.dump.Snapshot.Write(&snapshot, rename); err != nil {
		return err
	}
	stage, err := folder.Begin(to.Dir, to.Origin.Read()...)
	if err != nil {
		return err
	}
	defer stage.Abort()
	if err := stage.WriteFile(scenarioFile, append(scenarioText, karpenterTables(im.dump.Cluster)...)); err != nil {
		return err
	}
	if err := stage.WriteFile(snapshotFile, snapshot.Bytes()); err != nil {
		return err
	}
	return stage.Commit()
}

// importFrom reads files, folders and streams, writes a scenario of that name, and says what they hold.
func importFrom(cmd *cobra.Command, name string, sources []manifest.Source, to outputFlags) error {
	// By default the heap may grow to twice the objects that are kept.
	usual := debug.SetGCPercent(60)
	defer debug.SetGCPercent(usual)
	text := importingScenario(folder.SafeName(name))
	sc, err := scenario.LoadFS(fstest.MapFS{scenarioFile: {Data: text}}, scenarioFile)
	if err != nil {
		return err
	}
	im, err := unlessInterrupted(cmd.Context(), func() (imported, error) { return readImport(sc, sources) })
	if err != nil {
		return err
	}
	for _, path := range im.paths {
		originOf(cmd).AddRead(path)
	}
	originOf(cmd).AddStdin()
	to.defaultDir(cmd, sc.Name)
	if err := im.write(to.Options, text); err != nil {
		return err
	}
	dump, warnings := im.dump, im.warnings
	warn(cmd, warnings)
	report := summary.Import{
		Scenario:   filepath.Join(to.Dir, scenarioFile),
		Files:      dump.Files,
		Imported:   dump.Imported,
		Pods:       dump.PodStates(),
		NodeGroups: nodeGroups(dump),
		Skipped:    dump.Skipped,
		Warnings:   warnings,
	}
	if to.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), report)
	return err
}

// nodeGroups counts the nodes of each group.
func nodeGroups(dump *manifest.Dump) map[string]int {
	counts := map[string]int{}
	for i := range dump.Cluster.Nodes {
		if group := nodegroup.Of(dump.Cluster.Nodes[i].Labels); group != "" {
			counts[group]++
		}
	}
	return counts
}

// importingScenario returns the shortest scenario that imports the snapshot beside it.
func importingScenario(name string) []byte {
	table := &tree.Node{Section: true}
	table.Put("paths", &tree.Node{Kind: tree.Array, Items: []*tree.Node{{Kind: tree.String, Text: snapshotFile}}})
	root := &tree.Node{}
	root.Put("name", &tree.Node{Kind: tree.String, Text: name})
	root.Put("import", table)
	return tree.Encode(root)
}

func importWarnings(sc *scenario.Scenario, dump *manifest.Dump) ([]string, error) {
	warnings := append([]string{}, dump.Cluster.Warnings...)
	for _, name := range missingNodePools(dump.Cluster) {
		warnings = append(warnings, fmt.Sprintf("some nodes are of Karpenter's NodePool %q, which the import lacks; "+
			"add the output of kubectl get nodepools,nodeclaims -o yaml", name))
	}
	if len(dump.Cluster.Nodes) == 0 {
		const noNodes = "the import holds no Node, so the scenario cannot run or be checked yet; " +
			"add a [nodes.NAME] table to it"
		if len(dump.Cluster.NodePools) > 0 {
			return append(warnings, noNodes+`, or an [autoscaler] with kind = "karpenter", as its comments show`), nil
		}
		return append(warnings, noNodes), nil
	}
	more, err := sim.Validate(sim.Input{Scenario: sc, Cluster: dump.Cluster})
	for _, warning := range more {
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings, err
}
