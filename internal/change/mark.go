package change

// Mark is a place in the log of one store. Two marks can be compared only if
// their epochs are the same; no store has epoch 0.
type Mark struct {
	Epoch uint64
	Seq   int64
}

// Edits reports whether the change may have altered what existed before it. A
// creation only fills what was absent.
func (c *Change) Edits() bool {
	return len(c.Stale) > 0 && c.Action != Action(c.Action.Noun()+".create")
}
