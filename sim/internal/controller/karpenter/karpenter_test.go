package karpenter_test

import "path/filepath"

// inTestdata gives a path that a scenario in memory can name.
func inTestdata(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", name)) // If this fails, so does the scenario.
	return path
}
