package scenario

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input/schema"
)

// editorSchemaPath is the JSON Schema that `ksim schema` prints.
const editorSchemaPath = "../../cli/scenario.schema.json"

func TestDocsForEditors(t *testing.T) {
	w := &schemaWriter{t: t, definitions: object{}}
	root := w.table(reflect.TypeFor[Scenario](), false)
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "A ksim scenario", w.definitions
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", "\t")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(root); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(editorSchemaPath, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got, err := os.ReadFile(editorSchemaPath); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("%s is out of date; run this test with -update", editorSchemaPath)
	}
}

type object = map[string]any

// schemaWriter turns the types that a scenario binds to into JSON Schema. It never
// refuses what the loader accepts, and leaves the rules that span keys to the loader.
type schemaWriter struct {
	t           *testing.T
	definitions object
}

// define returns a reference to a definition, which is made on first use.
func (w *schemaWriter) define(name string, describe func() object) object {
	if w.definitions[name] == nil {
		w.definitions[name] = object{} // in case it refers to itself
		w.definitions[name] = describe()
	}
	return object{"$ref": "#/definitions/" + name}
}

func typed(name string) object       { return object{"type": name} }
func anyOf(choices ...object) object { return object{"anyOf": choices} }
func listOf(item object) object      { return object{"type": "array", "items": item} }
func tableOf(item object) object     { return object{"type": "object", "additionalProperties": item} }
func matching(regexp string) object  { return object{"type": "string", "pattern": regexp} }

// decoded describes the types that have a decoder of their own, and returns nil for others.
func (w *schemaWriter) decoded(t reflect.Type) object {
	durationText := "(0|(" + strings.TrimPrefix(durationTerm.String(), "^") + ")+)$"
	switch reflect.Zero(t).Interface().(type) {
	case time.Duration:
		return w.define("duration", func() object { return anyOf(matching("^"+durationText), object{"enum": []int{0}}) })
	case DurationOrNever:
		return anyOf(w.decoded(reflect.TypeFor[time.Duration]()), matching("^[Nn][Ee][Vv][Ee][Rr]$"))
	case Offset:
		return matching("^-?" + durationText)
	case MilliCPU, Bytes, MilliGPU, Amount, resource.Quantity:
		return w.define("quantity", func() object { return anyOf(matching(quantityText.String()), object{"type": "number", "minimum": 0}) })
	case Dist[time.Duration]:
		return distribution[time.Duration](w, "duration")
	case Dist[MilliCPU], Dist[Bytes], Dist[MilliGPU]:
		return distribution[Bytes](w, "quantity")
	case DiskGroup:
		size := w.decoded(reflect.TypeFor[Bytes]())
		return anyOf(size, listOf(size))
	case Quota:
		return tableOf(w.decoded(reflect.TypeFor[Amount]()))
	case Portion:
		return anyOf(typed("integer"), matching(`^[+-]?\d+%$`))
	case Parallelism:
		return anyOf(typed("integer"), typed("boolean"))
	case intstr.IntOrString:
		return anyOf(typed("integer"), typed("string"))
	case Taint, Expectation, Expanders:
		return typed("string")
	case *Arguments:
		return typed("object")
	}
	if t.Kind() != reflect.String && grammar.ShapeAt(t, nil) == schema.Whole {
		w.t.Errorf("%v has a decoder, so schemaWriter.decoded must say what that accepts", t)
	}
	return nil
}

func distribution[U ~int64](w *schemaWriter, unit string) object {
	return w.define(unit+"OrDistribution", func() object {
		return anyOf(w.decoded(reflect.TypeFor[U]()), w.table(reflect.TypeFor[distTable[U]](), true))
	})
}

// value describes a key's value. Only within one that is whole can a key be
// required, since any other may come from a file that this one extends.
func (w *schemaWriter) value(t reflect.Type, tag reflect.StructTag, whole bool) object {
	if described := w.decoded(t); described != nil {
		return described
	}
	switch t.Kind() {
	case reflect.Pointer:
		return w.value(t.Elem(), tag, whole)
	case reflect.Map:
		return tableOf(w.value(t.Elem(), tag, whole))
	case reflect.Slice:
		if schema.IsNamedTables(t) {
			return tableOf(w.value(t.Elem(), "", whole))
		}
		return listOf(w.value(t.Elem(), tag, true))
	case reflect.Struct:
		return w.define(t.String(), func() object { return w.table(t, whole) })
	case reflect.Bool:
		return typed("boolean")
	case reflect.String:
		return textSchema(tag)
	}
	number := typed("integer")
	if t.Kind() == reflect.Float64 {
		number = typed("number")
	}
	for name, keyword := range map[string]string{"min": "minimum", "max": "maximum", "above": "exclusiveMinimum"} {
		if bound, ok := tag.Lookup(name); ok {
			number[keyword] = json.Number(bound)
		}
	}
	return number
}

func textSchema(tag reflect.StructTag) object {
	enum, limited := tag.Lookup("enum")
	if examples, ok := tag.Lookup("examples"); ok { // editors suggest these, and let others pass
		return object{"type": "string", "examples": strings.Split(examples, ",")}
	} else if !limited {
		return typed("string")
	}
	described := object{"enum": strings.Split(enum, ",")}
	aliases, ok := tag.Lookup("alias")
	if !ok {
		return described
	}
	// As a pattern, other spellings pass and are not suggested.
	var spellings []string
	for pair := range strings.SplitSeq(aliases, ",") {
		spelling, _, _ := strings.Cut(pair, "=")
		spellings = append(spellings, spelling)
	}
	return anyOf(described, matching("^("+strings.Join(spellings, "|")+")$"))
}

func (w *schemaWriter) table(t reflect.Type, whole bool) object {
	properties, required := object{}, map[string]bool{}
	for _, field := range schema.Fields(t) {
		property := w.value(field.Type, field.Tag, whole || field.Has("whole"))
		if field.Key == "extends" {
			property = anyOf(typed("string"), property)
		}
		if doc := field.Tag.Get("doc"); field.Has("default") && doc != "" {
			property["description"] = doc + " Default: " + field.Tag.Get("default") + "."
		} else if doc != "" {
			property["description"] = doc
		}
		if properties[field.Key] = property; whole && field.Has("required") {
			required[field.Key] = true
		}
	}
	described := object{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		described["required"] = slices.Sorted(maps.Keys(required))
	}
	return described
}
