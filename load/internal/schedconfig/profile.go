package schedconfig

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

type profile struct {
	Name       string               `key:"schedulerName"`
	Percentage *int                 `key:"percentageOfNodesToScore" min:"0" max:"100"`
	Points     map[string]pluginSet `key:"plugins"`
	Configs    []pluginConfig       `key:"pluginConfig"`
}

type pluginSet struct {
	Enabled  []source.PluginRef `key:"enabled"`
	Disabled []source.PluginRef `key:"disabled"`
}

type pluginConfig struct {
	Name string     `key:"name" required:""`
	Args *tree.Node `key:"args" default:"{}"`
}

func decodeRef(at schema.Cursor) source.PluginRef {
	var ref struct {
		Name   string `key:"name" required:""`
		Weight int    `key:"weight" min:"0" max:"1000000"`
	}
	at.Bind(&ref)
	return source.PluginRef{Name: ref.Name, Weight: ref.Weight, Line: at.Node.Pos.Line}
}

func named(name string) func(source.PluginRef) bool {
	return func(ref source.PluginRef) bool { return ref.Name == name }
}

func checkPluginSet(set *pluginSet, at schema.Cursor) {
	for i, ref := range set.Enabled {
		if slices.ContainsFunc(set.Enabled[:i], named(ref.Name)) {
			at.At("enabled").Item(i).Errorf("%q is enabled twice", ref.Name)
		}
	}
}

func checkProfile(p *profile, at schema.Cursor) {
	points := []string{
		"multiPoint", "preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore", "score",
		"reserve", "permit", "preBind", "bind", "postBind", "placementGenerate", "placementScore", "podGroupPostFilter",
	}
	for _, point := range slices.Sorted(maps.Keys(p.Points)) {
		at.At("plugins", point).OneOf(point, points)
	}
	for i, config := range p.Configs {
		here := at.At("pluginConfig").Item(i)
		if slices.ContainsFunc(p.Configs[:i], func(other pluginConfig) bool { return other.Name == config.Name }) {
			here.Errorf("%q has arguments already", config.Name)
		}
		if config.Args.Kind != tree.Table {
			here.At("args").Want("a table")
		} else if is := config.Args.Get("kind"); is != nil && is.Text != config.Name+"Args" {
			here.At("args", "kind").Want(config.Name + "Args")
		}
	}
}

func (p *profile) convert() source.SchedulerProfile {
	converted := source.SchedulerProfile{
		Name: cmp.Or(p.Name, corev1.DefaultSchedulerName), Points: map[string]source.PluginSet{}, Arguments: map[string]*scenario.Arguments{},
	}
	for point, set := range p.Points {
		converted.Points[point] = source.PluginSet(set)
	}
	for _, config := range p.Configs {
		config.Args.Delete("apiVersion")
		config.Args.Delete("kind")
		// kube-scheduler writes this default into every configuration that it prints.
		if timeout := config.Args.Get("bindTimeoutSeconds"); config.Name == "VolumeBinding" && timeout != nil && timeout.Text == "600" {
			config.Args.Delete("bindTimeoutSeconds")
		}
		converted.Arguments[config.Name] = config.Args
	}
	return converted
}

// foldScorers turns the three scoring plugins of v1beta1 into the types of NodeResourcesFit that they became.
func foldScorers(p *source.SchedulerProfile, file string) error {
	const fit, least = "NodeResourcesFit", "NodeResourcesLeastAllocated"
	types := map[string]string{least: "LeastAllocated", "NodeResourcesMostAllocated": "MostAllocated", "RequestedToCapacityRatio": "RequestedToCapacityRatio"}
	score, chosen := p.Points["score"], least
	if slices.ContainsFunc(score.Disabled, named(least)) || slices.ContainsFunc(score.Disabled, named("*")) {
		chosen = ""
	}
	at := tree.Pos{File: file}
	for i, ref := range score.Enabled {
		if types[ref.Name] == "" {
			continue
		}
		if chosen != "" && chosen != ref.Name {
			return &input.Error{File: file, Line: ref.Line, Problem: ref.Name + " cannot score beside " + chosen + ", since both are now " + fit + "; disable one"}
		}
		chosen, at.Line, score.Enabled[i].Name = ref.Name, ref.Line, fit
	}
	if i := slices.IndexFunc(score.Disabled, named(least)); i >= 0 {
		score.Disabled[i].Name = fit
	}
	if chosen == "" || at.Line == 0 && p.Arguments[chosen] == nil {
		return nil
	}
	scoring := cmp.Or(p.Arguments[chosen], &tree.Node{Pos: at})
	scoring.Put("type", &tree.Node{Kind: tree.String, Text: types[chosen], Pos: scoring.Pos})
	if shape := scoring.Get("shape"); shape != nil {
		scoring.Delete("shape")
		scoring.Put("requestedToCapacityRatio", &tree.Node{Pos: shape.Pos})
		scoring.Get("requestedToCapacityRatio").Put("shape", shape)
	}
	delete(p.Arguments, chosen)
	p.Arguments[fit] = cmp.Or(p.Arguments[fit], &tree.Node{Pos: scoring.Pos})
	p.Arguments[fit].Put("scoringStrategy", scoring)
	return nil
}
