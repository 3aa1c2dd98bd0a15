// Package person owns what hop does for one person, that is for one reference
// across an account's campaigns: finding their links, opting them out, and erasing them.
//
// Start with find.go. Then optout.go and optoutlist.go keep the list of who gets no
// more messages, erase.go removes a person, and leftovers.go clears up after it.
package person

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/coalesce"
	"hop/internal/fault"
	"hop/internal/job"
	"hop/internal/link"
	"hop/internal/table"
)

// The actions that are logged for people. No entry names anyone.
const (
	OptedOut          change.Action = "person.opt_out"
	OptedIn           change.Action = "person.opt_in"
	Erased            change.Action = "person.erase"
	downloadedOptOuts change.Action = "download.opt_outs"
)

// Service is the one way in which people are found, opted out and erased.
type Service struct {
	Store     Store
	Campaigns campaign.Reader
	Audit     change.Recorder
	Links     *link.Service
	Directory *account.Directory
	Orders    Orders
	Uploads   *table.UploadPool
	// Clicks returns people's clicks for all time, by link id.
	Clicks func(context.Context, []*link.Link) (map[uint64]int64, error)
	// ForgetShared deletes the copies that Redis has of some keys. It is nil without Redis.
	ForgetShared func(context.Context, []change.Key) error

	// indexing lets this node index one part at a time.
	indexing sync.Mutex
	// batching is made by changeList.
	batching     *coalesce.Batcher[*listRequest, struct{}]
	batchingOnce sync.Once
}

// Orders is an account's orders, as far as they are one person's.
type Orders interface {
	CountOf(ctx context.Context, account int64, person campaign.PersonKey) (int64, error)
	EraseOf(ctx context.Context, account int64, person campaign.PersonKey, ref string) error
}

// Ref names a person as the sender does.
type Ref struct {
	Account string // whose person it is, if not the caller's: for the operator
	Ref     string
}

// identity is a person as the stores know them. Ref is empty for someone who was erased.
type identity struct {
	account int64
	ref     string
	key     campaign.PersonKey
}

func (s *Service) hasher(account int64) campaign.PersonHasher {
	return campaign.HasherOf(s.Campaigns.Codec(), s.Directory, account)
}

// owner checks the caller's role, and returns the id of the named account or of the caller's own.
func (s *Service) owner(caller account.Caller, role account.Role, name string) (int64, error) {
	if err := caller.Require(role); err != nil {
		return 0, err
	}
	if name == "" {
		return caller.Account, nil
	}
	named, err := s.Directory.AccountNamed(caller, name)
	if err != nil {
		return 0, err
	}
	return named.ID, nil
}

// identify checks the caller's role and the reference.
func (s *Service) identify(caller account.Caller, role account.Role, ref Ref) (identity, error) {
	owner, err := s.owner(caller, role, ref.Account)
	if err != nil {
		return identity{}, err
	}
	text := strings.TrimSpace(ref.Ref)
	if problem := refProblem(text); problem != "" {
		return identity{}, fault.InvalidIn("ref", "the reference %s", problem)
	}
	return identity{account: owner, ref: text, key: s.hasher(owner).Key([]byte(text))}, nil
}

// refProblem says why a trimmed text cannot be a reference, or returns "".
func refProblem(ref string) string {
	if !isText(ref) {
		return "is not UTF-8 text"
	}
	return campaign.RefProblem(ref)
}

func isText(ref string) bool { return utf8.ValidString(ref) && !strings.ContainsRune(ref, 0) }

// IndexOldCampaigns adds the campaigns of earlier releases to the index of people. It is a background job.
func (s *Service) IndexOldCampaigns(ctx context.Context) error { return s.CompleteIndex(ctx, 0) }

// CompleteIndex indexes whatever the index lacks of an account, or of all for account 0. Every
// use of the index starts here, so none misses a person whom the background job has not reached.
func (s *Service) CompleteIndex(ctx context.Context, account int64) error {
	damaged := map[int64]bool{}
	for {
		part, err := s.nextUnindexed(ctx, account, damaged)
		if part == nil {
			return err
		}
		if err := s.indexNextPart(ctx, account, damaged); err != nil {
			return err
		}
	}
}

// indexNextPart looks for its part under the lock, since another call may just have indexed it.
func (s *Service) indexNextPart(ctx context.Context, account int64, damaged map[int64]bool) error {
	s.indexing.Lock()
	defer s.indexing.Unlock()
	part, err := s.nextUnindexed(ctx, account, damaged)
	if part == nil {
		return err
	}
	err = campaign.IndexPart(ctx, s.Campaigns, s.Store, part)
	if job.IgnoreDamage(err) != nil {
		return fmt.Errorf("indexing the people of campaign %d: %w", part.Campaign, err)
	}
	if err != nil {
		damaged[part.ID()] = true
	}
	return nil
}

// nextUnindexed returns a part that is neither indexed nor among the damaged, or nil.
func (s *Service) nextUnindexed(ctx context.Context, account int64, damaged map[int64]bool) (*campaign.Part, error) {
	parts, err := s.Store.UnindexedParts(ctx, account)
	if job.IgnoreDamage(err) != nil {
		return nil, fmt.Errorf("finding the campaigns whose people are not indexed: %w", err)
	}
	for _, part := range parts {
		if !damaged[part.ID()] {
			return part, nil
		}
	}
	return nil, nil
}
