package imported

import (
	"cmp"
	"time"
)

// Launch is what the dump tells of how Karpenter came by a node.
type Launch struct {
	// Labels is nil for a node with no NodeClaim.
	Labels map[string]string
	// Age is that of its NodeClaim at time 0, or else its own.
	Age time.Duration
	// Quiet is how long ago a pod last came or went. It is nil if the dump does not say.
	Quiet *time.Duration
}

// Launches returns an entry for each node, by its name.
func (im *Import) Launches() map[string]Launch {
	launches := map[string]Launch{}
	byProviderID := map[string]string{}
	for i := range im.Nodes {
		node := &im.Nodes[i]
		launches[node.Name] = Launch{Age: im.since(node.CreationTimestamp.Time)}
		byProviderID[node.Spec.ProviderID] = node.Name
	}
	delete(byProviderID, "")
	for _, claim := range im.NodeClaims {
		nodeName := cmp.Or(claim.NodeName, byProviderID[claim.ProviderID], claim.Name)
		launch, hasNode := launches[nodeName]
		if !hasNode {
			im.Warn(claim.Name, "a NodeClaim whose node is not in the dump is left out, so its pods need a new launch")
			continue
		}
		launch.Labels = claim.Labels
		if !claim.Created.IsZero() {
			launch.Age = im.since(claim.Created)
		}
		if !claim.LastPodEvent.IsZero() {
			launch.Quiet = new(im.since(claim.LastPodEvent))
		}
		launches[nodeName] = launch
	}
	return launches
}

// since returns how long before the newest time in the dump something happened, or 0 if it has no time.
func (im *Import) since(t time.Time) time.Duration {
	const longest = 100 * 8766 * time.Hour
	if t.IsZero() {
		return 0
	}
	return min(max(0, im.Newest.Sub(t)), longest)
}
