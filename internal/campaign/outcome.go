package campaign

// outcome is what becomes of a row. Receipts store its numbers for a day, so add new ones at the end.
type outcome uint8

const (
	// These rows are no recipients.
	invalid outcome = iota
	totals          // a spreadsheet's last row, with sums
	repeated
	optedOut
	absent // from the campaign, when its send file is made again

	// These are, and so take up ids.
	sent
	heldOut
	optedOutSince // since the file was first sent
	deletedSince
	tapped  // and so needs no reminder
	expired // likewise
	blocked // likewise
)

func (o outcome) isRecipient() bool { return o >= sent }

// reason says why a row was left out on purpose, or is "" if it was not.
func (o outcome) reason() string {
	switch o {
	case repeated:
		return "repeat"
	case optedOut, optedOutSince:
		return "opted out"
	case heldOut:
		return HoldoutName
	case deletedSince:
		return "deleted"
	case expired:
		return "expired"
	default:
		return ""
	}
}

// verdict is what the first pass over a file leaves for the second, about one row.
type verdict struct {
	outcome outcome
	variant uint8
}
