package simtest

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// SharedFile returns the path of a file in the folder of cases and real data, which is not part of the repository.
// Only tests with the build tag "shared" call it.
func SharedFile(t TB, path string) string {
	t.Helper()
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Fatalf("KSIM_SHARED must name the folder of shared data")
	}
	return filepath.Join(shared, path)
}

// RecordedTimes returns a column of a recording of a real control plane, sorted and without its empty cells.
func RecordedTimes(t TB, name, column string) []float64 {
	t.Helper()
	file, err := os.Open(SharedFile(t, "data/control-plane/"+name))
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatalf("%v", err)
	}
	var times []float64
	for _, row := range rows[1:] {
		cell := row[slices.Index(rows[0], column)]
		if cell == "" {
			continue
		}
		at, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			t.Fatalf("%v", err)
		}
		times = append(times, at)
	}
	slices.Sort(times)
	return times
}
