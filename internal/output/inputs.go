package output

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/sim/scenario"
)

// WouldLoseInput reports whether the result of some scenarios would take the place of a file that is read.
func (o Options) WouldLoseInput(scenarios ...*scenario.Scenario) bool {
	read := o.Origin.Read()
	return folder.HoldsInput(o.Dir, read...) && !isRerun(o, scenarios, read)
}

func scenarioFile(index int) string {
	if index == 0 {
		return "scenario.toml"
	}
	return fmt.Sprintf("scenario-%d.toml", index+1)
}

// isRerun reports whether the command reads the folder's own scenario.toml, and every scenario that it reads
// there already says what the result would write in its place. A summary alone writes none, and lists its overrides.
func isRerun(options Options, scenarios []*scenario.Scenario, read []fs.FileInfo) bool {
	for i, sc := range scenarios {
		path := filepath.Join(options.Dir, scenarioFile(i))
		info, err := os.Stat(path)
		isRead := err == nil && slices.ContainsFunc(read, func(r fs.FileInfo) bool { return os.SameFile(r, info) })
		if !isRead && i == 0 {
			return false
		}
		if !isRead || options.SummaryOnly {
			continue
		}
		stored, err := scenario.Load(path)
		if err != nil || !bytes.Equal(stored.TOML(), sc.TOML()) {
			return false
		}
	}
	return len(scenarios) > 0
}
