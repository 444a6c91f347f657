package draw

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing/fstest"
)

// Shrink drops lines from the files, and whole tables from the scenario, for as long as they still fail.
func Shrink(files fstest.MapFS, fails func(fstest.MapFS) bool) fstest.MapFS {
	for shrunk := true; shrunk; {
		shrunk = false
		for _, name := range slices.Sorted(maps.Keys(files)) {
			lines := slices.Collect(bytes.Lines(files[name].Data))
			for i := 0; i < len(lines); i++ {
				end := i + 1
				for lines[i][0] == '[' && end < len(lines) && lines[end][0] != '[' {
					end++
				}
				fewer := slices.Concat(lines[:i], lines[end:])
				trial := maps.Clone(files)
				trial[name] = &fstest.MapFile{Data: slices.Concat(fewer...)}
				if fails(trial) {
					files = trial
					lines = fewer
					shrunk = true
					i--
				}
			}
		}
	}
	return files
}

// Show prints the files that are not empty.
func Show(files fstest.MapFS) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if data := files[name].Data; len(data) > 0 {
			text.WriteString("-- " + name + " --\n" + string(data))
		}
	}
	return text.String()
}
