package decide

// KeepMemos shrinks the cache until the next NodesJoined, so that a short test overflows it.
func (d *Decider) KeepMemos(classes int) { d.memos.capacity = classes }
