package manifest

import (
	"strings"

	"github.com/ksim/ksim/internal/input/document"
)

// list reads the items of a list as they pass, before its end is known.
type list struct {
	*reader
	file string
	// root is a bare list, or else the mapping that has the items, with the keys that have come so far.
	root *document.Node
	// listed is the type of an item that names none. It is not known yet if the list's kind may come after the items.
	listed  typeMeta
	isKnown bool
	// held has the items from the first that needs to know it, and isUsed is set once any item is read.
	held   document.Spool
	isUsed bool
}

func (s *scanner) newList(root *document.Node) *list {
	return &list{reader: s.reader, file: s.file, root: root, isKnown: root.Kind == document.List}
}

func typeOf(n *document.Node) typeMeta {
	return typeMeta{apiVersion: document.Text(n, "apiVersion"), kind: document.Text(n, "kind")}
}

// ofItems returns the type that a list of this type gives its items. One with no kind may be a list too.
func (t typeMeta) ofItems() (listed typeMeta, isList bool) {
	kind, isList := strings.CutSuffix(t.kind, "List")
	if kind == "" { // The version of a plain List says nothing of its items.
		return typeMeta{}, true
	}
	return typeMeta{apiVersion: t.apiVersion, kind: kind}, isList
}

// begin comes before the items, and reports whether the keys so far allow them to be those of a list.
func (l *list) begin() (isList bool) {
	t := typeOf(l.root)
	l.listed, isList = t.ofItems()
	l.isKnown = t.kind == "List" || t.kind != "" && t.apiVersion != ""
	return isList
}

func (l *list) add(item *document.Node) error {
	if own := typeOf(item); !l.isKnown && (l.held.Len() > 0 || own.kind == "" || own.apiVersion == "") {
		return l.held.Add(item)
	}
	l.isUsed = true
	return l.readValue(l.file, item, l.listed)
}

// end comes once the root has all its keys, and an empty list in place of the items.
func (l *list) end() error {
	listed, isList := typeOf(l.root).ofItems()
	if !isList && l.isUsed { // To kubectl, whatever has objects as its items is a list.
		listed, isList = typeMeta{}, true
	}
	if !isList || document.RepeatedKey(l.root) != nil || document.Get(l.root, "items") == nil {
		return l.readValue(l.file, l.root, typeMeta{})
	}
	if err := l.readValue(l.file, document.Get(l.root, "items"), listed); err != nil {
		return err
	}
	return l.held.Drain(func(item *document.Node) error { return l.readValue(l.file, item, listed) })
}
