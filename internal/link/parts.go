package link

import (
	"fmt"
	"log/slog"
	"slices"
)

const (
	// nameWeight is the work of checking and indexing a name, as so many bytes of a link.
	nameWeight = 800
	// maxPartWeight is what either database saves in about 40 ms. It fits MaxBatch ordinary links.
	maxPartWeight = 6 << 20
)

// Weight estimates the work of saving the batch, in bytes.
func (b *Batch) Weight() (weight int) {
	for i := range b.Items {
		weight += b.Items[i].weight()
	}
	return weight
}

func (item *Item) weight() int {
	switch {
	case !item.isOpen():
		return 0
	case item.Link.Kind == Generated:
		return item.Link.Size()
	default:
		return item.Link.Size() + nameWeight
	}
}

// InParts has insert save the batch as one part, or as several if it is so heavy that other writes would
// wait long. If a later part fails, the links of the earlier ones exist, so the failure becomes the
// outcome of the remaining items. Each part has its own receipt, and a repeat goes on from the last.
func (b *Batch) InParts(insert func(part *Batch) error) error {
	start, end := 0, 0
	for {
		end = b.endOfPart(end)
		part := b.part(start, end)
		err := insert(part)
		if err != nil && start == 0 {
			return err
		}
		if err != nil {
			slog.Warn("a bulk call was saved only in part", "saved", start, "of", len(b.Items), "error", err)
			for i := start; i < len(b.Items); i++ {
				b.Items[i] = Item{Err: err}
			}
			return nil
		}
		if part.replayed {
			// The first attempt may have been divided differently.
			end = start + len(part.Items)
			if end > len(b.Items) {
				return fmt.Errorf("replaying %d requests: the receipts have %d outcomes", len(b.Items), end)
			}
			copy(b.Items[start:], part.Items)
		}
		if end == len(b.Items) {
			return nil
		}
		// A part that gave no link has no receipt, so the next part takes it in.
		if part.replayed || slices.ContainsFunc(part.Items, func(item Item) bool { return item.Err == nil }) {
			start = end
		}
	}
}

// endOfPart returns the end of the part that begins at an item.
func (b *Batch) endOfPart(start int) int {
	weight := 0
	for i := start; i < len(b.Items); i++ {
		if weight >= maxPartWeight {
			return i
		}
		weight += b.Items[i].weight()
	}
	return len(b.Items)
}

// part returns a batch that shares the items from start up to end.
func (b *Batch) part(start, end int) *Batch {
	part := *b
	part.Items = b.Items[start:end]
	if len(part.Items) < len(b.Items) {
		part.Preview = nil
	}
	part.Idempotency = b.Idempotency.OfPart(start)
	return &part
}
