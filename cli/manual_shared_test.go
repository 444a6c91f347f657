//go:build shared

package cli_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/ksim/ksim/scenarios"
)

// readersFiles has, for a page, the commands that give its reader the files that it takes for granted.
var readersFiles = map[string]string{
	"docs/guides/availability.md": `cat "$KSIM_SHARED"/data/cluster-dumps/sbctl-kurl/{*.json,pods/*.json,pvcs/*.json} > prod.yaml`,
	"docs/guides/import.md":       `cat "$KSIM_SHARED"/data/cluster-dumps/sbctl-kurl/{nodes.json,pods/*.json} > prod.yaml`,
	"docs/guides/kubelet-logs.md": `gzip -dc "$KSIM_SHARED"/data/kubelet-logs/v1.17.0-full.log.gz > kubelet.log`,
	"docs/guides/queues.md":       `ln -s "$KSIM_SHARED"/data/traces/philly-chronus.csv .`,
	"docs/guides/plugins.md":      `cp "$REPOSITORY"/examples/plugin/*.* . && go mod edit -replace "github.com/ksim/ksim=$REPOSITORY"`,
}

func TestTheOtherPagesWork(t *testing.T) {
	root, err := filepath.Abs(repository)
	if err != nil || os.Getenv("KSIM_SHARED") == "" {
		t.Fatalf("KSIM_SHARED must name the data folder (error: %v)", err)
	}
	t.Setenv("REPOSITORY", root)
	for _, p := range manual(t) {
		if !slices.Contains(quickPages, p.name) && p.name != "docs/guides/tutorial.md" {
			t.Run(p.name, func(t *testing.T) {
				dir := t.TempDir()
				shell(t, dir, readersFiles[p.name])
				follow(t, p, dir)
			})
		}
	}
}

func TestTheCommandsThatExamplesSuggestWork(t *testing.T) {
	suggestion := regexp.MustCompile(`(?m)^# Try (ksim .*?)(?:\.|, and .*)$`)
	for _, name := range scenarios.Names() {
		text, err := fs.ReadFile(scenarios.Files(), name+".toml")
		if err != nil {
			t.Fatal(err)
		}
		if match := suggestion.FindSubmatch(text); match != nil {
			t.Run(name, func(t *testing.T) { shell(t, t.TempDir(), string(match[1])+" --summary-only") })
		}
	}
}
