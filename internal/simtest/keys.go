package simtest

import (
	"reflect"
	"strings"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/sim/scenario"
)

// ScenarioKeys lists every key of a scenario, such as workloads.*.kind, and every
// text that one is limited to, such as workloads.*.kind=job. A list adds nothing to a path.
func ScenarioKeys() []string { return keysOf(reflect.TypeFor[scenario.Scenario](), "") }

func keysOf(table reflect.Type, prefix string) (keys []string) {
	for _, field := range schema.Fields(table) {
		key, inner := prefix+field.Key, field.Type
		keys = append(keys, key)
		for value := range strings.FieldsFuncSeq(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
			keys = append(keys, key+"="+value)
		}
		if schema.IsNamedTables(inner) {
			key += ".*"
		}
		if inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if schema.IsSection(inner) {
			keys = append(keys, keysOf(inner, key+".")...)
		}
	}
	return keys
}
