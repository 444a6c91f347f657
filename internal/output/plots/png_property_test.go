//go:build property

package plots

import (
	"os"
	"path/filepath"
	"testing"
)

// To look at the figures: go test -tags property -run EveryShape -artifacts -outputdir DIR.
func TestEveryShapeRendersTheSamePNGTwice(t *testing.T) {
	dir := t.ArtifactDir()
	for shape, r := range shapes() {
		again := ForRun(r)
		for i, f := range ForRun(r) {
			t.Run(shape+"/"+f.Name, func(t *testing.T) {
				t.Parallel()
				image := checkPNG(t, f, again[i])
				if err := os.WriteFile(filepath.Join(dir, shape+"-"+f.Name+".png"), image, 0o600); err != nil {
					t.Fatal(err)
				}
			})
		}
	}
}
