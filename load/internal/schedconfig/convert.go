package schedconfig

import (
	"fmt"
	"strconv"

	"github.com/ksim/ksim/internal/input/document"
	"github.com/ksim/ksim/internal/input/tree"
)

// convert turns an expanded value into a tree that package schema can bind.
func (f *finder) convert(from *document.Node, lines lineMap) (*tree.Node, error) {
	line := lines(from.Line)
	f.values++
	if f.values > maxValues {
		return nil, f.tooLarge(line)
	}
	node := &tree.Node{Pos: tree.Pos{File: f.file, Line: line}}
	switch from.Kind {
	case document.Mapping:
		return node, f.fillTable(node, from, lines)
	case document.List:
		node.Kind = tree.Array
		for _, item := range from.Content {
			converted, err := f.convert(item, lines)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, converted)
		}
	default:
		node.Kind, node.Text = convertScalar(from)
	}
	return node, nil
}

// fillTable leaves out the keys whose value is null.
func (f *finder) fillTable(table *tree.Node, from *document.Node, lines lineMap) error {
	for key, value := range document.Fields(from) {
		if document.IsNull(value) {
			continue
		}
		converted, err := f.convert(value, lines)
		if err != nil {
			return err
		}
		if table.Get(key.Value) != nil {
			return f.errorf(lines(key.Line), "the key %q is given twice", key.Value)
		}
		converted.Pos.Line = lines(key.Line)
		table.Put(key.Value, converted)
	}
	return nil
}

func convertScalar(from *document.Node) (tree.Kind, string) {
	var value any
	if from.Decode(&value) != nil {
		return tree.String, from.Value
	}
	switch value := value.(type) {
	case bool:
		return tree.Bool, strconv.FormatBool(value)
	case int, int64:
		return tree.Integer, fmt.Sprint(value)
	case float64, uint64:
		return tree.Float, fmt.Sprint(value)
	}
	return tree.String, from.Value
}
