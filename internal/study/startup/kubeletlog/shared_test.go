//go:build shared

package kubeletlog

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The times were picked out of the logs with grep.
func TestRealLogs(t *testing.T) {
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Fatal("KSIM_SHARED must name the folder of shared data")
	}
	for file, want := range map[string][]string{
		"v1.17.0-full.log.gz": {
			"e2e-test-ramosalex-windows-node-group-tz6r",
			"gcp-filestore-csi-node-glfr9 0ac7a38c 2019-08-20 20:41:02.641606 20:41:03.844670 20:41:09.286498 20:41:09.523308 " +
				"20:41:35.717773 20:41:37.213234 20:41:37.512564 20:41:37.528237",
			"gcp-filestore-csi-node-qkslv 29433c1a 2019-08-20 23:45:03.396896 23:45:04.051213 23:45:11.713014 23:45:11.718927 " +
				"23:45:14.673714 23:45:16.321033 23:45:16.571480 23:45:16.597943",
		},
		"v1.24.7-eks-messages.log": {
			"ip-192-168-29-250",
			"inflate-75b4f74469-rzknj c5e845fa 2022-11-28 02:59:15.596555 02:59:31.417877 - 02:59:32.711626 - - 02:59:32.711649 -",
			"aws-node-cpqhq f3e1b71d 2022-11-28 02:59:15.596555 02:59:15.928719 - 02:59:16.690996 - - 02:59:16.691022 -",
			"kube-proxy-mr57c b179ed2d 2022-11-28 02:59:15.596555 02:59:15.925772 - 02:59:16.689706 - - 02:59:16.689738 -",
		},
	} {
		result, err := Read(context.Background(), []string{filepath.Join(shared, "data", "kubelet-logs", file)}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := []string{result.Set[0].Node}
		for p := range result.Set.Pods() {
			words := []string{p.Name, p.UID[:8], time.Unix(0, int64(p.First())).UTC().Format(time.DateOnly)}
			for _, at := range p.At {
				word := "-"
				if at != 0 {
					word = time.Unix(0, int64(at)).UTC().Format("15:04:05.000000")
				}
				words = append(words, word)
			}
			got = append(got, strings.Join(words, " "))
		}
		if diff := cmp.Diff(want, got); diff != "" || result.Files[0].Skipped.Total() > 0 {
			t.Errorf("%s: skipped %+v\n%s", file, result.Files[0].Skipped, diff)
		}
	}
}
