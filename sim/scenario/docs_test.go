package scenario

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input/schema"
)

var update = flag.Bool("update", false, "rewrite the tables of docs/reference/scenario.md")

const (
	docsPath   = "../../docs/reference/scenario.md"
	docsMarker = "<!-- The rest is generated: go test ./sim/scenario -run TestDocs -update -->\n"
)

func TestDocs(t *testing.T) {
	page, err := os.ReadFile(docsPath)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), docsMarker)
	want := prose + docsMarker + reference(t, reflect.TypeFor[Scenario](), "", false)
	if *update {
		if err := os.WriteFile(docsPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if d := diff(want, string(page)); d != "" {
		t.Errorf("docs/reference/scenario.md is out of date; run this test with -update:\n%s", d)
	}

	_, example, _ := strings.Cut(prose, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	wantEqual(t, []string(nil), mustLoad(t, example).Warnings())
}

// reference returns the table of a struct's keys, then those of the structs in it. isListed is set for a table
// that a scenario gives as a list.
func reference(t *testing.T, table reflect.Type, path string, isListed bool) string {
	var rows, inner string
	for _, field := range schema.Fields(table) {
		key, elem := strings.TrimPrefix(path+"."+field.Key, "."), field.Type
		if elem.Kind() == reflect.Pointer || elem.Kind() == reflect.Slice {
			elem = elem.Elem()
		}
		if schema.IsNamedTables(field.Type) {
			key += ".NAME"
		}
		if elem == reflect.TypeFor[Controller]() { // one table serves them all
			key = "controllers.NAME"
		}
		isRepeat := table == reflect.TypeFor[ImportedWorkload]() // its tables are those of a workload
		if schema.IsSection(elem) && !isRepeat && !strings.Contains(inner, "`["+key+"]`") {
			inner += reference(t, elem, key, field.Type.Kind() == reflect.Slice && !schema.IsNamedTables(field.Type))
		}
		if field.Has("doc") {
			rows += fmt.Sprintf("| `%s` | %s | %s | %s |\n", field.Key, allowed(field), defaultOf(field), field.Tag.Get("doc"))
		} else if !schema.IsSection(elem) {
			t.Errorf("%s has no doc tag", key)
		}
	}
	title := "`[" + path + "]`"
	switch {
	case path == "":
		title = "Top level"
	case isListed:
		title = "`[[" + path + "]]`"
	case table == reflect.TypeFor[Controller]():
		var names []string
		for _, field := range schema.Fields(reflect.TypeFor[Controllers]()) {
			names = append(names, "`"+field.Key+"`")
		}
		title += "\n\nNAME is one of " + strings.Join(names, ", ") + "."
	}
	if rows == "" {
		return inner
	}
	return "\n### " + title + "\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n" + rows + inner
}

func defaultOf(field schema.Field) string {
	switch {
	case field.Has("required"):
		return "required"
	case field.Has("default"):
		return "`" + field.Tag.Get("default") + "`"
	}
	return ""
}

func allowed(field schema.Field) string {
	if field.Has("enum") {
		return "`" + strings.ReplaceAll(field.Tag.Get("enum"), ",", "`, `") + "`"
	}
	text := typeName(field.Type)
	if field.Has("min") && field.Has("max") {
		return text + ", " + field.Tag.Get("min") + " to " + field.Tag.Get("max")
	}
	for _, bound := range [][2]string{{"above", "above"}, {"min", "at least"}, {"max", "at most"}} {
		if field.Has(bound[0]) && (bound[0] != "above" || !field.Has("min")) {
			text += ", " + bound[1] + " " + field.Tag.Get(bound[0])
		}
	}
	return text
}

var typeNames = map[reflect.Type]string{
	reflect.TypeFor[time.Duration]():     "duration",
	reflect.TypeFor[MilliCPU]():          "quantity",
	reflect.TypeFor[Bytes]():             "quantity",
	reflect.TypeFor[MilliGPU]():          "quantity",
	reflect.TypeFor[Amount]():            "whole quantity",
	reflect.TypeFor[resource.Quantity](): "quantity",
	reflect.TypeFor[Path]():              "path",
	reflect.TypeFor[DiskGroup]():         "quantity or list of them",
	reflect.TypeFor[Offset]():            "duration",
	reflect.TypeFor[DurationOrNever]():   "duration or `Never`",
	reflect.TypeFor[Portion]():           "whole number or percentage",
	reflect.TypeFor[Taint]():             "text",
	reflect.TypeFor[Expectation]():       "condition",
	reflect.TypeFor[corev1.PodSpec]():    "table",
	reflect.TypeFor[Quota]():             "table of quantities",
	reflect.TypeFor[Parallelism]():       "whole number or `true`",
	reflect.TypeFor[Expanders]():         "text",
}

var plural = strings.NewReplacer("quantity", "quantities", "number", "numbers", "text", "texts", "table", "tables",
	"path", "paths", "condition", "conditions", "list", "lists")

func typeName(t reflect.Type) string {
	if quantile, ok := reflect.PointerTo(t).MethodByName("Quantile"); ok {
		return typeName(quantile.Type.Out(0)) + " or distribution"
	}
	switch {
	case typeNames[t] != "":
		return typeNames[t]
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t.Kind() == reflect.Map, schema.IsNamedTables(t):
		return "table of " + plural.Replace(typeName(t.Elem()))
	case t.Kind() == reflect.Slice:
		return "list of " + plural.Replace(typeName(t.Elem()))
	}
	kinds := map[reflect.Kind]string{reflect.String: "text", reflect.Bool: "boolean", reflect.Float64: "number", reflect.Struct: "table"}
	return cmp.Or(kinds[t.Kind()], "whole number")
}
