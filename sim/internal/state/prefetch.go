package state

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/prefetch"
)

// Nothing here changes a result. In a large run an object is left alone for so long that it drops out of the
// processor's cache, and so do the notes that each actor keeps on it. Whoever knows that it is about to be used
// prefetches it. Every column has registered itself, so they all come from main memory together.

// Columns is the columns that actors keep on the objects of one Table.
type Columns[T any] struct{ all []func(Ref[T]) }

// NewColumn returns a column that is prefetched with its table's objects.
func NewColumn[V, T any](columns *Columns[T]) *Column[T, V] {
	c := new(Column[T, V])
	columns.all = append(columns.all, c.Prefetch)
	return c
}

// NewMap is NewColumn for a Map.
func NewMap[V, T any](columns *Columns[T]) *Map[T, V] {
	m := new(Map[T, V])
	columns.all = append(columns.all, m.column.Prefetch)
	return m
}

// Prefetch hints that an object is about to be used, with every column's notes on it.
func (t *Table[T]) Prefetch(ref Ref[T]) {
	t.rows.Prefetch(ref)
	for _, prefetchNotes := range t.Columns.all {
		prefetchNotes(ref)
	}
}

// PrefetchAlone is Prefetch without the notes.
func (t *Table[T]) PrefetchAlone(ref Ref[T]) { t.rows.Prefetch(ref) }

// Prefetch hints that an object's value is about to be used.
func (c *Column[T, V]) Prefetch(ref Ref[T]) {
	if at := c.cell(ref); at != nil {
		prefetch.Value(at)
	}
}

// NodeColumns is the columns that actors keep on the nodes.
type NodeColumns struct {
	nodes int
	all   []func(cluster.NodeID)
	shapeFollowers
}

// NewNodeColumn returns width values for each node in turn, which are prefetched with their node.
func NewNodeColumn[V any](columns *NodeColumns, width int) []V {
	values := make([]V, columns.nodes*width)
	columns.all = append(columns.all, func(node cluster.NodeID) { prefetch.Slice(values[int(node)*width:][:width]) })
	return values
}

// AddView has what a view holds of a node prefetched with that node.
func (columns *NodeColumns) AddView(view *cluster.View) {
	columns.all = append(columns.all, func(node cluster.NodeID) { prefetchRow(view, node) })
}

// prefetchRow takes in the cell that follows those of the resources.
func prefetchRow(view *cluster.View, node cluster.NodeID) {
	cells := view.Cells().Of(node)
	prefetch.Slice(cells[:len(cells)+1])
}

// PrefetchNode hints that what a node holds is about to change.
func (c *Cluster) PrefetchNode(node cluster.NodeID) {
	prefetchRow(c.View, node)
	for _, prefetchNotes := range c.NodeColumns.all {
		prefetchNotes(node)
	}
}

// AllColumns lets an actor make columns, without giving it the true state.
type AllColumns struct {
	Pods   *Columns[Pod]
	Claims *Columns[Claim]
	Jobs   *Columns[Job]
	Nodes  *NodeColumns
}

// Columns returns the cluster's AllColumns.
func (c *Cluster) Columns() AllColumns {
	return AllColumns{&c.Pods.Columns, &c.Claims.Columns, &c.Jobs.Columns, &c.NodeColumns}
}
