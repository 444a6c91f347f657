package tables

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// The writer holds one group of rows, compressed, and one open page for each column.
const (
	groupRows = 1 << 16
	pageBytes = 64 << 10
	batchRows = 64
)

// parquetWriter gathers rows into batches, as each call to the library costs as much as many cells.
type parquetWriter[R any] struct {
	w       *parquet.GenericWriter[any] // the schema is made at run time, and rows are written as values
	columns []column[R]
	batch   []parquet.Row
	cells   []parquet.Value
	texts   []byte
	err     error
}

func newParquet[R any](w io.Writer, columns []column[R]) *parquetWriter[R] {
	t := &parquetWriter[R]{columns: columns}
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		if root.Group[c.name] != nil {
			t.err = fmt.Errorf("two columns are named %q, which Parquet does not allow; use --format csv", c.name)
			return t
		}
		root.Group[c.name] = parquet.Optional(parquetType(c.kind))
		root.fields = append(root.fields, parquet.Group{c.name: root.Group[c.name]}.Fields()...)
	}
	t.w = parquet.NewGenericWriter[any](w, parquet.NewSchema("ksim", root),
		parquet.MaxRowsPerRowGroup(groupRows), parquet.PageBufferSize(pageBytes), parquet.Compression(&parquet.Zstd),
		// Not every reader knows the newer pages and encodings that the library prefers.
		parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain))
	return t
}

// orderedGroup keeps columns in their order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.fields) }

func parquetType(k kind) parquet.Node {
	return [...]parquet.Node{
		kindText:    parquet.String(),
		kindBool:    parquet.Leaf(parquet.BooleanType),
		kindInteger: parquet.Leaf(parquet.Int64Type),
		kindNumber:  parquet.Leaf(parquet.DoubleType),
		kindSeconds: parquet.Leaf(parquet.DoubleType),
	}[k]
}

func (t *parquetWriter[R]) write(row R) error {
	start := len(t.cells)
	for i := range t.columns {
		cell := t.cell(&t.columns[i], row)
		defined := 1 // This is Parquet's definition level.
		if cell.IsNull() {
			defined = 0
		}
		t.cells = append(t.cells, cell.Level(0, defined, i))
	}
	t.batch = append(t.batch, t.cells[start:])
	if len(t.batch) == batchRows {
		t.flush()
	}
	return t.err
}

// cell is null wherever the CSV is empty.
func (t *parquetWriter[R]) cell(c *column[R], row R) parquet.Value {
	switch c.kind {
	case kindText:
		if s := c.text(row); s != "" {
			// One stray byte would make readers refuse the whole column.
			start := len(t.texts)
			t.texts = append(t.texts, strings.ToValidUTF8(s, "\uFFFD")...)
			return parquet.ByteArrayValue(t.texts[start:])
		}
	case kindBool:
		return parquet.BooleanValue(c.boolean(row))
	case kindInteger:
		return parquet.Int64Value(c.integer(row))
	case kindNumber:
		x := c.number(row)
		if x == 0 { // Negative zero too.
			return parquet.DoubleValue(0)
		}
		if !math.IsNaN(x) && !math.IsInf(x, 0) {
			return parquet.DoubleValue(x)
		}
	case kindSeconds:
		if us := c.seconds(row); us >= 0 {
			return parquet.DoubleValue(float64(us) / 1e6)
		}
	}
	return parquet.NullValue()
}

func (t *parquetWriter[R]) flush() {
	if t.err == nil {
		_, t.err = t.w.WriteRows(t.batch)
	}
	t.batch = t.batch[:0]
	t.cells = t.cells[:0]
	t.texts = t.texts[:0]
}

func (t *parquetWriter[R]) finish() error {
	t.flush()
	if t.err == nil {
		t.err = t.w.Close()
	}
	return t.err
}
