package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatIsSaidOfAResourceQuota(t *testing.T) {
	for spec, want := range map[string]string{
		"hard: {request.cpu: 1}":               "did you mean \"requests.cpu\"",
		"hard: {pods: -1}":                     "must be 0 or more",
		"hard: {pods: 1}, scopes: [Running]":   "a scope must be one of",
		"hard: {cpu: 1}, scopes: [BestEffort]": "the scope BestEffort cannot bound cpu",
		"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In}]}":            "needs values",
		"scopeSelector: {matchExpressions: [{scopeName: Terminating, operator: In, values: [a]}]}": "only the operator Exists",
		"hard: {memory: 64}":               "this counts bytes",
		"hard: {limits.nvidia.com/gpu: 1}": "write requests.nvidia.com/gpu",
		"hard: {nvidia.com/gpu: 1}":        "write requests.nvidia.com/gpu",
		"hard: {pods: 1, count/jobs.batch: 1, requests.storage: 1Gi, ssd.storageclass.storage.k8s.io/requests.storage: 1Gi}": "have no effect: count/jobs.batch, requests.storage, ssd.storageclass",
	} {
		dump, err := readOne("{kind: ResourceQuota, metadata: {name: q}, spec: {" + spec + "}}")
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.Join(dump.Cluster.Warnings, "\n")
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}
