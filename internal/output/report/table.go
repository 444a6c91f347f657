package report

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/format"
)

// mostRows bounds a table whose length depends on the input.
const mostRows = 40

// Table is rows of text under a title. Note comes before the rows, and Remarks after.
type Table struct {
	Title, Note string
	Columns     []Column
	// Rows have a cell for each column.
	Rows    [][]string
	Remarks []Fact
}

// Column heads a column of a Table. Numbers are set flush right.
type Column struct {
	Name    string
	Numeric bool
}

// headed makes a table of rows whose first is the header. The columns with the given indexes hold text.
func headed(title string, rows [][]string, texts ...int) Table {
	table := Table{Title: title, Rows: rows[1:]}
	for i, name := range rows[0] {
		table.Columns = append(table.Columns, Column{Name: name, Numeric: !slices.Contains(texts, i)})
	}
	return table
}

// cut drops the rows beyond mostRows, and says which of the folder's tables has them.
func (t *Table) cut(source string) {
	if more := len(t.Rows) - mostRows; more > 0 {
		t.Rows = t.Rows[:mostRows]
		where := fmt.Sprintf("%s more; see the %s table in the result folder", format.Count(float64(more)), source)
		t.Remarks = append(t.Remarks, Fact{"Not shown", where})
	}
}
