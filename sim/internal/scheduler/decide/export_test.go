package decide

// KeepMemos shrinks the cache of a new Decider, so that a short test overflows it.
func (d *Decider) KeepMemos(classes int) { d.memos.capacity = classes }
