package schedconfig

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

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
		} else if kind := config.Args.Get("kind"); kind != nil && kind.Text != config.Name+"Args" {
			here.At("args", "kind").Want(config.Name + "Args")
		}
	}
}

func (p *profile) convert() source.SchedulerProfile {
	converted := source.SchedulerProfile{
		Name:      cmp.Or(p.Name, corev1.DefaultSchedulerName),
		Points:    map[string]source.PluginSet{},
		Arguments: map[string]*scenario.Arguments{},
	}
	for point, set := range p.Points {
		converted.Points[point] = source.PluginSet(set)
	}
	for _, config := range p.Configs {
		config.Args.Delete("apiVersion")
		config.Args.Delete("kind")
		// kube-scheduler writes this default into every configuration that it prints.
		timeout := config.Args.Get("bindTimeoutSeconds")
		if config.Name == "VolumeBinding" && timeout != nil && timeout.Text == "600" {
			config.Args.Delete("bindTimeoutSeconds")
		}
		converted.Arguments[config.Name] = config.Args
	}
	return converted
}
