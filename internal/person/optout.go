package person

import (
	"context"
	"time"

	"github.com/dustin/go-humanize/english"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
)

// OptOut is one person on an account's list. Ref is empty for someone who was erased.
type OptOut struct {
	Person campaign.PersonKey
	Ref    string
	At     time.Time
}

// Source is how an opt-out or opt-in came about.
type Source string

// The sources. They are stored.
const (
	FromLink   Source = "link"   // the person's own opt-out link
	FromSender Source = "sender" // a command, a call or the dashboard
	FromImport Source = "import"
)

// OptOutChange is someone's joining or leaving the list.
type OptOutChange struct {
	OptOut
	ID       int64
	Account  int64
	OptedOut bool
	Source   Source
	// Campaign is the name of the one whose opt-out link was used.
	Campaign string
}

// SetOptedOut puts a person on the list of who gets no more messages, or takes them off it.
// They need not be in any campaign yet.
func (s *Service) SetOptedOut(ctx context.Context, caller account.Caller, ref Ref, optedOut bool) error {
	who, err := s.identify(caller, account.Writer, ref)
	if err != nil {
		return err
	}
	request := &listRequest{actor: caller.Name, wanted: OptOutChange{
		OptOut: OptOut{Person: who.key, Ref: who.ref}, Account: who.account, OptedOut: optedOut, Source: FromSender,
	}}
	return s.changeList(ctx, request)
}

// ListKey is a person on one account's list.
type ListKey struct {
	Account int64
	Person  campaign.PersonKey
}

func (c *OptOutChange) key() ListKey { return ListKey{Account: c.Account, Person: c.Person} }

// effective returns those of the changes that would change something if they were made in order.
func effective(ctx context.Context, tx Tx, wanted []*OptOutChange) ([]*OptOutChange, error) {
	keys := make([]ListKey, len(wanted))
	for i, c := range wanted {
		keys[i] = c.key()
	}
	isListed, err := tx.OptedOutAmong(ctx, keys)
	if err != nil {
		return nil, err
	}
	var changes []*OptOutChange
	for _, c := range wanted {
		if isListed[c.key()] != c.OptedOut {
			isListed[c.key()] = c.OptedOut
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// auditEntry is the entry for the same change to so many people.
func (c *OptOutChange) auditEntry(actor string, people int) change.Change {
	entry := change.Change{
		Actor: actor, Account: c.Account, Action: OptedIn, Subject: english.Plural(people, "person", "people"),
	}
	if c.OptedOut {
		entry.Action = OptedOut
	}
	return entry
}

// importedOptOut is a person's joining an account's list by a file or an export.
func importedOptOut(account int64, person OptOut) *OptOutChange {
	return &OptOutChange{OptOut: person, Account: account, OptedOut: true, Source: FromImport}
}
