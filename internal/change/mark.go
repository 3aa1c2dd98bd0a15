package change

// Mark is a place in the log of one store. Two marks can be compared only if
// their epochs are the same; no store has epoch 0.
type Mark struct {
	Epoch uint64
	Seq   int64
}

// Creates reports whether the change only filled what was absent, and so
// altered nothing that existed before it.
func (c *Change) Creates() bool { return string(c.Action) == c.Action.Noun()+".create" }
