package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Import is what an import holds, and where its scenario is.
type Import struct {
	Scenario   string         `json:"scenario"`
	Files      int            `json:"files"`
	Imported   map[string]int `json:"imported"`
	Pods       map[string]int `json:"pods"`
	NodeGroups map[string]int `json:"node_groups"`
	Skipped    map[string]int `json:"skipped"`
	Warnings   []string       `json:"warnings"`
}

// String describes it, less the warnings.
func (r Import) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Files read: %d\n", r.Files)
	section := func(title string, counts map[string]int) {
		if len(counts) > 0 {
			fmt.Fprintln(&b, title)
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&b, "%8d  %s\n", counts[name], Printable(name))
		}
	}
	section("Imported:", r.Imported)
	section("Pods:", r.Pods)
	section("Node groups, each of which a [nodes.NAME] table can give a min and a max:", r.NodeGroups)
	section("Skipped:", r.Skipped)
	return fmt.Sprintf("%sWrote %s, for ksim run.\n", &b, Printable(r.Scenario))
}
