package catalog_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/record"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/reference/metrics.md")

func catalogTable() string {
	var b strings.Builder
	b.WriteString("\n| Metric | Better | By workload | Meaning |\n|---|---|---|---|\n")
	better := map[catalog.Direction]string{catalog.Lower: "lower", catalog.Higher: "higher"}
	for _, d := range catalog.Metrics() {
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", d.Name, better[d.Better], map[bool]string{true: "yes"}[d.PerWorkload], d.Doc)
	}
	return b.String()
}

func TestDocs(t *testing.T) {
	const path, marker = "../../docs/reference/metrics.md", "<!-- The rest is generated: go test ./internal/catalog -update -->\n"
	page, err := os.ReadFile(path)
	intro, table, found := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	switch {
	case !found:
		t.Fatalf("%s lacks the line %s(error: %v)", path, marker, err)
	case *update:
		if err := os.WriteFile(path, []byte(intro+marker+catalogTable()), 0o666); err != nil {
			t.Fatal(err)
		}
	case table != catalogTable():
		t.Errorf("%s is stale; rerun with -update", path)
	}
	var names []fmt.Stringer
	for stage := range record.NumStages {
		names = append(names, stage)
	}
	for cause := range record.NumCauses {
		names = append(names, cause)
	}
	for _, name := range names {
		if !strings.Contains(intro, "`"+name.String()+"`") {
			t.Errorf("%s does not describe %s", path, name)
		}
	}
}
