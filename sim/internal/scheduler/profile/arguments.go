package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/noderesourcesfit"
	"github.com/ksim/ksim/sim/scenario"
)

// arguments is the plugins.Arguments of one plugin in one profile.
type arguments struct {
	*compiler
	plugin  string
	table   *tree.Node
	decoded bool
}

// argumentsOf lays a plugin's [plugins] table over what a configuration file gives it.
func (c *compiler) argumentsOf(plugin string, fromFile *tree.Node) *arguments {
	table := &tree.Node{}
	if fromFile != nil {
		table = fromFile.Clone()
	}
	// scheduler.strategy overrides the scoring type of the file, but not that of the [plugins] table.
	strategyDecides := plugin == noderesourcesfit.Name && c.sc.Scheduler.Strategy != "" && explicitScoring(c.sc) == nil
	if scoring := table.Get("scoringStrategy"); scoring != nil && strategyDecides {
		scoring.Delete("type")
		scoring.Delete("requestedToCapacityRatio")
	}
	if plugin == noderesourcesfit.Name && c.config != nil && len(c.config.IgnoredResources) > 0 {
		// As in kube-scheduler, the extenders' list replaces the plugin's own.
		list := &tree.Node{Kind: tree.Array, Pos: tree.Pos{File: c.config.File}}
		for _, name := range c.config.IgnoredResources {
			list.Items = append(list.Items, &tree.Node{Kind: tree.String, Pos: list.Pos, Text: name})
		}
		table.Put("ignoredResources", list)
	}
	if own := c.sc.Plugins[plugin]; own != nil {
		table = tree.Merge(table, own.Clone(), nil, func([]string) bool { return false })
		table.Pos = own.Pos
	}
	return &arguments{compiler: c, plugin: plugin, table: table}
}

// explicitScoring returns the scoring type that the scenario's [plugins] table gives, if any.
func explicitScoring(sc *scenario.Scenario) *tree.Node {
	return sc.Plugins[noderesourcesfit.Name].Get("scoringStrategy").Get("type")
}

func (a *arguments) Decode(target any) error {
	warnings, err := scenario.BindArguments(a.plugin, a.table, target)
	a.decoded = true
	a.warn(warnings...)
	return err
}

func (a *arguments) Errorf(key, format string, args ...any) error {
	node := a.table.Nearest(strings.Split(key, "."))
	return &input.Error{
		File:    node.Pos.File,
		Line:    node.Pos.Line,
		Key:     strings.TrimSuffix(tree.JoinPath([]string{"plugins", a.plugin})+"."+key, "."),
		Problem: fmt.Sprintf(format, args...),
	}
}

func (a *arguments) Warnf(key, format string, args ...any) {
	a.warn(a.Errorf(key, format, args...).Error())
}

// checkRead objects to arguments that the plugin did not ask for. Those of a
// configuration file may be right for the real plugin, and so get only a warning.
func (a *arguments) checkRead() error {
	if a.decoded {
		return nil
	}
	for _, key := range a.table.Keys() {
		if a.sc.Plugins[a.plugin].Get(key) != nil {
			return a.Errorf(key, "unknown key; this plugin takes no arguments")
		}
		a.Warnf(key, unmodelled)
	}
	return nil
}

// checkTables objects to each [plugins.NAME] that no profile has read.
func (c *compiler) checkTables() error {
	for _, name := range slices.Sorted(maps.Keys(c.sc.Plugins)) {
		switch path := []string{"plugins", name}; {
		case name == string(c.sc.AdmissionPolicy()) && c.sc.AdmissionPolicy().IsPlugin(): // CompileAdmission reads it.
		case !c.exists(name):
			return c.sc.Errorf(path, "there is no such plugin%s", input.Choices(name, c.names()))
		case name == gatesPlugin:
			return c.sc.Errorf(path, "this plugin takes no arguments")
		case !c.used[name]:
			c.warnOfKey(path, "has no effect, since the scheduler does not run this plugin")
		}
	}
	return nil
}

// newPreemption stands in for a factory: package decide does the preempting.
func newPreemption(args plugins.Arguments) (*Preemption, error) {
	var p Preemption
	if err := args.Decode(&p); err != nil {
		return nil, err
	}
	if p == (Preemption{}) {
		return nil, args.Errorf("minCandidateNodesAbsolute", "cannot be 0 when minCandidateNodesPercentage is 0 too")
	}
	return &p, nil
}
