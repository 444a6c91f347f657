package record

// ClaimPhase is a claim's last phase.
type ClaimPhase uint8

// The phases. A Released claim is deleted, but its volume is retained.
const (
	ClaimPending ClaimPhase = iota
	ClaimBound
	ClaimReleased
	ClaimLost
)

func (p ClaimPhase) String() string { return [...]string{"Pending", "Bound", "Released", "Lost"}[p] }

// Volume is a row of volumes.csv: a claim, and its volume if that was made.
type Volume struct {
	Namespace, Claim, Pod, StorageClass string
	Node, Group, Zone                   string
	// Volume names an imported PersistentVolume.
	Volume string
	// SizeBytes is what the claim asks for. AllocatedBytes is what it took, with its cache.
	SizeBytes, AllocatedBytes int64
	Phase                     ClaimPhase
	Failures                  int

	Requested, Bound, Deleted Time
}
