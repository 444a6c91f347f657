package tables

import "github.com/ksim/ksim/sim/record"

// NewVolumes returns a writer of volumes.csv.
func NewVolumes(d Dest) Stream[record.Volume] {
	return Stream[record.Volume]{newEncoder(d, volumeColumns())}
}

func volumeColumns() []column[*record.Volume] {
	type row = *record.Volume
	return []column[row]{
		text("namespace", "The claim's namespace.", func(v row) string { return v.Namespace }),
		text("claim", "The claim's name. Unless it is imported, that is its pod's, with `-vol0`, `-vol1` and so on.",
			func(v row) string { return v.Claim }),
		text("pod", "The name of the pod that uses it.", func(v row) string { return v.Pod }),
		text("storage_class", "Its storage class.", func(v row) string { return v.StorageClass }),
		text("node", "The node that holds the volume, or was last chosen for it.",
			func(v row) string { return v.Node }),
		text("group", "The disk group that holds the volume, or that its class names.",
			func(v row) string { return v.Group }),
		integer("size_bytes", "The size that the claim asks for.", func(v row) int64 { return v.SizeBytes }),
		integer("allocated_bytes", "The space that the volume and its cache took, after rounding.",
			func(v row) int64 { return v.AllocatedBytes }),
		text("phase", "The last phase: Pending, Bound, Released (deleted, with its volume retained) or Lost.",
			func(v row) string { return v.Phase.String() }),
		integer("failures", "How often the volume could not be made.", func(v row) int64 { return int64(v.Failures) }),
		seconds("requested_s", "When the claim was created.", func(v row) micros { return toMicros(v.Requested) }),
		seconds("bound_s", "When it got its volume.", func(v row) micros { return toMicros(v.Bound) }),
		seconds("deleted_s", "When the claim was deleted.", func(v row) micros { return toMicros(v.Deleted) }),
		text("zone", "The zone that the volume lies in.", func(v row) string { return v.Zone }),
		text("volume", "The name of its PersistentVolume, if that was imported.", func(v row) string { return v.Volume }),
	}
}
