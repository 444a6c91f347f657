package scenario

import (
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

// Arguments is a plugin's table as it was written. Only the plugin knows its keys,
// so it is checked when a run makes the plugin. Read it through BindArguments alone.
type Arguments = tree.Node

// Plugins holds each [plugins.NAME].
type Plugins map[string]*Arguments

const pluginsKey = "plugins"

var pluginRules = []schema.Rule{schema.Decoder(decodeArguments), schema.Check(markPluginSections)}

// markPluginSections has each plugin's table written under a header of its own.
func markPluginSections(_ *Plugins, at schema.Cursor) {
	at.Node.Section = true
	for _, name := range at.Node.Keys() {
		at.Node.Get(name).Section = true
	}
}

func decodeArguments(at schema.Cursor) *Arguments {
	if at.Node.Kind != tree.Table {
		at.Want("a table of the plugin's arguments, as in [plugins.NAME]")
	}
	fixTypes(at.Node)
	return at.Node
}

// fixTypes makes a number from --set stay a number, as it will in the file that TOML returns.
func fixTypes(node *tree.Node) {
	node.Typed = ""
	for _, key := range node.Keys() {
		fixTypes(node.Get(key))
	}
}

// BindArguments fills the struct that target points to from a plugin's table, which
// may be nil, as strictly as a scenario is read. Fields take the tags key, default,
// required, min, max and enum; Kubernetes' types go by their JSON names.
func BindArguments(plugin string, table *Arguments, target any) (warnings []string, err error) {
	if table == nil {
		table = &tree.Node{}
	}
	// The table is bound at its place in a scenario, so that messages name its keys in full.
	root := &tree.Node{}
	tables := &tree.Node{}
	root.Put(pluginsKey, tables)
	tables.Put(plugin, table.Clone())
	type document struct{}
	descend := schema.Decoder(func(at schema.Cursor) document {
		at.At(pluginsKey, plugin).Bind(target)
		return document{}
	})
	return schema.NewSchema(unitRules, distRules, specRules, []schema.Rule{descend}).Bind(root, &document{})
}
