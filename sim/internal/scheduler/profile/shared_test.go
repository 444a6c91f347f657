//go:build shared

package profile_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestPublishedConfigurations(t *testing.T) {
	const fits = "ImageLocality=1 InterPodAffinity=2 NodeAffinity=2 "
	const rest = " PodTopologySpread=2 TaintToleration=3"
	const stock, policy = fits + "BalancedAllocation=1 Fit=1" + rest, `only scheduler.model = "v1.1" reads`
	// The weights are those after following the advice of any refusal.
	wants := map[string]struct{ refusal, weights string }{
		"carina.yaml":                        {"", stock},
		"eks-1.29-configmap-bundle.yaml":     {"", "Fit=1"},
		"gpushare-extender.yaml":             {"/gpushare-scheduler", "ImageLocality=1 InterPodAffinity=1 NodeAffinity=1 BalancedAllocation=1 Fit=1 PodTopologySpread=2 TaintToleration=1"},
		"openshift-highnodeutilization.yaml": {"", fits + "Fit=5" + rest},
		"openshift-noscoring.yaml":           {"", ""},
		"plugins-coscheduling.yaml":          {`["Coscheduling"]`, stock},
		"plugins-trimaran.yaml":              {`["TargetLoadPacking"]`, fits + "Fit=1" + rest},
		"policy-classic.json":                {policy, ""},
		"policy-late.json":                   {policy, ""},
	}
	folder := filepath.Join(os.Getenv("KSIM_SHARED"), "data", "scheduler-configs")
	files, err := os.ReadDir(folder)
	if err != nil || len(files) != len(wants) {
		t.Fatalf("found %d files under KSIM_SHARED, want %d: %v", len(files), len(wants), err)
	}
	advice := regexp.MustCompile(`scheduler\.ignore = (\[.*\])`)
	for name, want := range wants {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			var sets []string
			if _, err = validate(twoNodes, string(data)); want.refusal != "" {
				if wantRefusal(t, err, want.refusal); t.Failed() || want.refusal == policy {
					return
				}
				sets = []string{"scheduler.ignore=" + advice.FindStringSubmatch(err.Error())[1]}
			} else if err != nil {
				t.Fatal(err)
			}
			if got := weights(compile(t, string(data), sets...)[0]); got != want.weights {
				t.Errorf("got %q, want %q", got, want.weights)
			}
		})
	}
}
