package replay_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/ksim/ksim/internal/simtest/replay"
)

// recording is a case, and what Kubernetes made of it.
type recording struct {
	scenario, manifests string
	outcome             replay.Outcome
}

func recordings(t *testing.T) map[string]recording {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no recording (error: %v)", err)
	}
	all := map[string]recording{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		all[filepath.Base(path)] = recording{files["scenario.toml"], files["cluster.yaml"], parse(t, files["outcome"])}
	}
	return all
}

func parse(t *testing.T, text string) replay.Outcome {
	outcome, err := replay.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func differences(t *testing.T, r recording) (found []string) {
	simulated, until := replay.Simulate(t, r.scenario, r.manifests)
	for _, subject := range replay.Subjects(r.outcome, simulated) {
		if at, differ := replay.FirstDifference(r.outcome[subject], simulated[subject], until); differ {
			found = append(found, replay.Explain(subject, r.outcome[subject], simulated[subject], at))
		}
	}
	return found
}

func TestControllersDoWhatKubernetesDid(t *testing.T) {
	for name, r := range recordings(t) {
		t.Run(name, func(t *testing.T) {
			for _, difference := range differences(t, r) {
				t.Error(difference)
			}
		})
	}
}

// Each setting is hidden from ksim in turn, as if it were not modelled.
func TestTheRecordingsNoticeAnIgnoredSetting(t *testing.T) {
	all := recordings(t)
	for _, field := range []string{
		"strategy", "updateStrategy", "podManagementPolicy", "minReadySeconds", "readinessProbe", "lifecycle",
		"tolerations", "minAvailable", "backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished",
		"concurrencyPolicy", "volumeBindingMode", "allowedTopologies", "nodeAffinity", "claimRef", "volumeMode",
		"volumeName", "persistentVolumeClaimRetentionPolicy", "ephemeral",
	} {
		noticed := false
		for _, r := range all {
			if !noticed && strings.Contains(r.manifests, `"`+field+`"`) {
				r.manifests = strings.ReplaceAll(r.manifests, `"`+field+`"`, `"ignored`+field+`"`)
				noticed = len(differences(t, r)) > 0
			}
		}
		if !noticed {
			t.Errorf("no recording depends on %s", field)
		}
	}
}

func TestFirstDifference(t *testing.T) {
	const until = 100 * time.Second
	reference := parse(t, "s 0s a\ns 10s b\ns 50s nothing\n")["s"]
	for _, c := range []struct {
		name, steps string
		want        time.Duration
	}{
		{"the same", "s 0s a\ns 10s b\ns 50s nothing\n", until},
		{"a little late", "s 1s a\ns 12s b\ns 51s nothing\n", until},
		{"a passing state between two others", "s 0s a\ns 10s x\ns 11s b\ns 50s nothing\n", until},
		{"too late", "s 0s a\ns 13s b\ns 50s nothing\n", 10 * time.Second},
		{"too early", "s 0s a\ns 10s b\ns 47s nothing\n", 47 * time.Second},
		{"another state", "s 0s a\ns 10s c\ns 50s nothing\n", 10 * time.Second},
		{"an interruption", "s 0s a\ns 10s b\ns 30s x\ns 31s b\ns 50s nothing\n", 30 * time.Second},
		{"a step too many", "s 0s a\ns 10s b\ns 50s nothing\ns 90s a\n", 90 * time.Second},
		{"no step", "", 0},
	} {
		other := parse(t, c.steps)["s"]
		for _, sides := range [][2][]replay.Step{{reference, other}, {other, reference}} {
			if at, differ := replay.FirstDifference(sides[0], sides[1], until); at != c.want || differ != (c.want < until) {
				t.Errorf("%s: got %v, %v, want %v", c.name, at, differ, c.want)
			}
		}
	}
}
