package simtest

import (
	"os"
	"path/filepath"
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
