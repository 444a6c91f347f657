package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/manifest"
	"github.com/ksim/ksim/internal/input/nodegroup"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

const scenarioFile = "scenario.toml"

func importCommand() *cobra.Command {
	var to outputFlags
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Write a scenario for a cluster dump or manifests",
		Long: "Write a scenario that imports files and folders of Kubernetes objects.\n" +
			"Says what they hold, and what of it is not modelled.",
		Example: "  kubectl get nodes,pods -A -o yaml > prod.yaml\n  ksim import prod.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return runImport(cmd, paths, to) },
	}
	cmd.Flags().StringVar(&to.Dir, "out", "", "write scenario.toml to `DIR` (default results/NAME)")
	cmd.Flags().BoolVar(&to.json, "json", false, "print the result as JSON, and nothing else, on standard output")
	return cmd
}

func runImport(cmd *cobra.Command, paths []string, to outputFlags) error {
	text, err := importingScenario(paths)
	if err != nil {
		return err
	}
	sc, err := scenario.LoadFS(fstest.MapFS{scenarioFile: {Data: text}}, scenarioFile)
	if err != nil {
		return err
	}
	dump, err := manifest.ReadImport(sc.Import, load.FromDisk)
	if err != nil {
		return err
	}
	warnings, err := importWarnings(sc, dump)
	if err := cmp.Or(cmd.Context().Err(), err); err != nil {
		return err
	}
	text = append(text, karpenterTables(dump.Cluster)...)
	to.defaultDir(cmd, sc.Name)
	stage, err := folder.Begin(to.Dir)
	if err != nil {
		return err
	}
	defer stage.Abort()
	if err := stage.WriteFile(scenarioFile, text); err != nil {
		return err
	}
	if err := stage.Commit(); err != nil {
		return err
	}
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

// importingScenario returns the shortest scenario that imports paths, named after the first.
func importingScenario(paths []string) ([]byte, error) {
	list := &tree.Node{Kind: tree.Array}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil || path == "" || !utf8.ValidString(absolute) {
			return nil, input.Errorf("%q is not a path that a scenario can hold", path)
		}
		if isPipe(path) {
			return nil, input.Errorf("each run reads the import again, so it cannot be a pipe; save it to a file").In(path)
		}
		list.Items = append(list.Items, &tree.Node{Kind: tree.String, Text: absolute})
	}
	name := strings.TrimSuffix(filepath.Base(list.Items[0].Text), ".gz")
	name = folder.SafeName(strings.TrimSuffix(name, filepath.Ext(name)))
	table := &tree.Node{Section: true}
	table.Put("paths", list)
	root := &tree.Node{}
	root.Put("name", &tree.Node{Kind: tree.String, Text: name})
	root.Put("import", table)
	return tree.Encode(root), nil
}

// isPipe reports whether a path is standard input, or anything else that is neither a file nor a folder.
func isPipe(path string) bool {
	if path == "-" {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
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
