package person

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hop/internal/coalesce"
	"hop/internal/fault"
	"hop/internal/link"
)

// optOutBatchTimeout bounds the wait for a store that has hung.
const optOutBatchTimeout = 20 * time.Second

// listRequest asks for one person to be opted out or in.
type listRequest struct {
	wanted OptOutChange
	// It has either the sender who asks, or the opt-out link from which the write finds out whom it is for.
	actor string
	match *link.Match

	err error // set by the write
}

// changeList lets the requests that wait together share a write, whatever their accounts.
// Right after a send, many people use their opt-out links, and a gateway passes on many replies of STOP.
func (s *Service) changeList(ctx context.Context, request *listRequest) error {
	s.batchingOnce.Do(func() {
		s.batching = &coalesce.Batcher[*listRequest, struct{}]{
			Name: "opt-outs", Concurrency: 1, Timeout: optOutBatchTimeout, Fetch: s.changeAll,
		}
	})
	if _, err := s.batching.Do(ctx, request); err != nil {
		return fault.Unavailable.Errorf("the database is too busy").Because(err)
	}
	return request.err
}

func (s *Service) changeAll(ctx context.Context, requests []*listRequest) (none struct{}, err error) {
	for some := range slices.Chunk(requests, optOutsPerWrite) {
		s.changeTogether(ctx, some)
	}
	return none, nil
}

// changeTogether gives requests their outcomes, in one write.
func (s *Service) changeTogether(ctx context.Context, requests []*listRequest) {
	err := s.Store.Write(ctx, func(ctx context.Context, tx Tx) error {
		if err := s.identifyByLinks(ctx, tx, requests); err != nil {
			return err
		}
		var wanted []*OptOutChange
		actors := map[*OptOutChange]string{}
		for _, request := range requests {
			if request.err == nil {
				request.wanted.At = link.Now()
				wanted = append(wanted, &request.wanted)
				actors[&request.wanted] = request.actor
			}
		}
		changes, err := effective(ctx, tx, wanted)
		if err != nil {
			return err
		}
		for _, made := range changes {
			if made.Source == FromSender {
				tx.Log(made.auditEntry(actors[made], 1))
			}
		}
		return tx.SaveOptOutChanges(ctx, changes)
	})
	if err != nil {
		err = fmt.Errorf("changing the list of opt-outs: %w", err)
	}
	for _, request := range requests {
		request.err = cmp.Or(err, request.err)
	}
}

// identifyByLinks fills in whom the requests with opt-out links are for.
// It reads within the write, or the reference of someone who has just been erased would be stored.
func (s *Service) identifyByLinks(ctx context.Context, tx Tx, requests []*listRequest) error {
	var byLink []*listRequest
	var numbers []uint64
	for _, request := range requests {
		if request.match != nil {
			byLink = append(byLink, request)
			numbers = append(numbers, request.match.ID/link.RunSize)
		}
	}
	if len(byLink) == 0 {
		return nil
	}
	runs, err := tx.Runs(ctx, numbers)
	if err != nil {
		return fmt.Errorf("reading the recipients: %w", err)
	}
	for _, request := range byLink {
		request.wanted.OptOut, request.err = s.namedPersonIn(ctx, tx, runs, request.match)
		if request.err != nil && !fault.Is(request.err, fault.NotFound) {
			return request.err
		}
	}
	return nil
}
