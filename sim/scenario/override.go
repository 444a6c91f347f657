package scenario

import (
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/nodepool"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

// maxKeyParts is far beyond the deepest key of a PodSpec.
const maxKeyParts = 32

func shapeAt(path []string) schema.Shape { return grammar.ShapeAt(reflect.TypeFor[Scenario](), path) }

// isWhole is false within [plugins], where a table is kept undecoded and yet merges key by key.
func isWhole(path []string) bool { return shapeAt(path) == schema.Whole && path[0] != pluginsKey }

// override applies one KEY=VALUE to root.
func override(root *tree.Node, set string) error {
	pos := tree.Pos{File: "--set " + set}
	path, text, ok := tree.CutAssignment(set)
	if !ok || len(path) > maxKeyParts || !utf8.ValidString(set) {
		return &input.Error{File: pos.File, Problem: "must be KEY=VALUE in UTF-8, such as nodes.worker.count=50"}
	}
	value := tree.ParseValue(text, pos)
	isEmptyTable := value.Kind == tree.Table && len(value.Keys()) == 0
	parent := root
	for i, key := range path {
		last := i == len(path)-1
		// An unknown name adds a table only if the value spells that table out. Otherwise it is misspelt.
		mayName := last && len(value.Keys()) > 0 || isImpliedNodePool(root, parent, path[:i+1])
		if err := checkStep(parent, path[:i], key, mayName); err != nil {
			err.File, err.Key = pos.File, tree.JoinPath(path[:i+1])
			return err
		}
		switch {
		case last && isEmptyTable: // Merging it would do nothing.
			parent.Put(key, value)
		case last:
			parent.Put(key, tree.Merge(parent.Get(key), value, path, isWhole))
		case parent.Get(key) == nil:
			parent.Put(key, &tree.Node{Pos: pos})
		}
		parent = parent.Get(key)
	}
	return nil
}

// isImpliedNodePool reports whether path is that of the NodePool which a scenario has when it lists and imports none.
func isImpliedNodePool(root, parent *tree.Node, path []string) bool {
	isDefault := slices.Equal(path, []string{"autoscaler", "node_pools", nodepool.DefaultName})
	return isDefault && len(parent.Keys()) == 0 && root.Get("import") == nil
}

// checkStep says why an override cannot reach key within parent, which is at path.
func checkStep(parent *tree.Node, path []string, key string, mayName bool) *input.Error {
	switch where := tree.JoinPath(path); {
	case parent.Get(key) != nil:
		return nil
	case parent.Kind == tree.Array:
		return input.Errorf("no such item: %s has %d, counted from 0", where, len(parent.Items))
	case parent.Kind != tree.Table:
		return input.Errorf("%s is %s and has no keys; set it whole", where, parent.Describe())
	case shapeAt(path) == schema.Named && !mayName:
		hint := input.Suggest(key, parent.Keys())
		if hint == "" {
			hint = "; to add one, set it whole: " + where + "." + key + "={ ... }"
		}
		return input.Errorf("[%s] has no table %q%s", where, key, hint)
	}
	return nil
}
