package karpenter

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/conformance/internal/realkarpenter"
	"github.com/ksim/ksim/internal/simtest/karpentercase"
	"github.com/ksim/ksim/sim/record"
)

// realDecider returns a function that runs Karpenter on a case afresh, and describes its decision.
func realDecider(t *testing.T, c karpentercase.Case) func() string {
	snapshot := &realkarpenter.Snapshot{
		Catalogue:  readCatalogue(t, karpentercase.Catalogue()),
		Objects:    decode(t, c.Manifests),
		SpotToSpot: c.SpotToSpot,
	}
	if c.Kind == karpentercase.Launch {
		return func() string {
			results, err := snapshot.Launch(t.Context())
			if err != nil {
				t.Fatalf("%v in\n%s", err, c.Manifests)
			}
			return karpentercase.Describe(launchOf(results))
		}
	}
	return func() string {
		command, err := snapshot.Disrupt(t.Context(), karpentercase.Patience)
		if err != nil {
			t.Fatalf("%v in\n%s", err, c.Manifests)
		}
		return karpentercase.Describe(disruptionOf(command))
	}
}

func readCatalogue(t *testing.T, csv string) realkarpenter.Catalogue {
	catalogue, err := realkarpenter.ReadCatalogue(csv, karpentercase.Zones, karpentercase.SpotDiscount)
	if err != nil {
		t.Fatal(err)
	}
	return catalogue
}

func decode(t *testing.T, manifests string) (objects []client.Object) {
	for line := range strings.Lines(manifests) {
		obj, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(line), nil, nil)
		if err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		objects = append(objects, obj.(client.Object))
	}
	return objects
}

// launchOf returns nil if all the pods fit on nodes, since ksim reports no such pass.
func launchOf(results scheduling.Results) *record.KarpenterDecision {
	if len(results.NewNodeClaims)+len(results.PodErrors) == 0 {
		return nil
	}
	decision := &record.KarpenterDecision{Method: record.MethodLaunch, OnNodes: map[string]int{}, Unplaced: len(results.PodErrors)}
	for _, node := range results.ExistingNodes {
		if len(node.Pods) > 0 {
			decision.OnNodes[node.Name()] = len(node.Pods)
		}
	}
	for _, claim := range results.NewNodeClaims {
		decision.Claims = append(decision.Claims, claimOf(claim))
	}
	return decision
}

// methods is by Karpenter's own names. Any other method is one that ksim lacks, and so differs.
var methods = map[string]record.KarpenterMethod{
	"empty":  record.MethodEmptiness,
	"multi":  record.MethodMultiNode,
	"single": record.MethodSingleNode,
}

func disruptionOf(command *disruption.Command) *record.KarpenterDecision {
	if command == nil {
		return nil
	}
	decision := &record.KarpenterDecision{
		At:     record.Time(command.CreationTimestamp.Sub(controlplane.Epoch)),
		Method: methods[command.ConsolidationType()],
	}
	for _, candidate := range command.Candidates {
		decision.Removed = append(decision.Removed, candidate.Name())
	}
	for _, replacement := range command.Replacements {
		decision.Claims = append(decision.Claims, claimOf(replacement.NodeClaim))
	}
	return decision
}

func claimOf(claim *scheduling.NodeClaim) record.NodeClaim {
	described := record.NodeClaim{Pool: claim.NodePoolName, Pods: map[string]int{}, Price: math.Inf(1)}
	for _, pod := range claim.Pods {
		described.Pods[metav1.GetControllerOf(pod).Name]++
	}
	for _, instanceType := range claim.InstanceTypeOptions {
		described.Types = append(described.Types, instanceType.Name)
	}
	zones, capacityTypes := map[string]bool{}, map[string]bool{}
	for _, offer := range realkarpenter.Offers(claim.InstanceTypeOptions, claim.Requirements) {
		zones[offer.Zone()] = true
		capacityTypes[offer.CapacityType()] = true
		described.Price = min(described.Price, offer.Price)
	}
	described.Zones = slices.Sorted(maps.Keys(zones))
	described.CapacityTypes = slices.Sorted(maps.Keys(capacityTypes))
	return described
}
