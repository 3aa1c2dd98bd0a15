package sqlstore

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestEachKeyIsClaimedOnceAndKeepsItsOwnReply(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		nodes := []*Replies{NewReplies(openNode(t, location).db), NewReplies(openNode(t, location).db)}
		const keys, claimsEach = 40, 6
		// Two accounts use each hash, which is not text. Every fifth key is freed after its last claim.
		accountOf := func(n int) int64 { return int64(1 + n%2) }
		hashOf := func(n int) []byte { return []byte{0, 0xff, '"', byte(n / 2)} }
		replyOf := func(n int) []byte {
			if n%5 == 0 {
				return nil
			}
			return fmt.Append(nil, "reply ", n)
		}
		var firsts [keys]atomic.Int32
		var calls errgroup.Group
		for i := range keys * claimsEach {
			n := i / claimsEach
			calls.Go(func() error {
				first, _, err := nodes[i%2].ClaimReply(t.Context(), accountOf(n), hashOf(n))
				if first {
					firsts[n].Add(1)
				}
				return err
			})
		}
		noError(t, calls.Wait())
		for n := range keys {
			calls.Go(func() error { return nodes[0].SaveReply(t.Context(), accountOf(n), hashOf(n), replyOf(n)) })
		}
		noError(t, calls.Wait())

		for n := range keys {
			first, sealed, err := nodes[1].ClaimReply(t.Context(), accountOf(n), hashOf(n))
			noError(t, err)
			if firsts[n].Load() != 1 || first != (replyOf(n) == nil) || string(sealed) != string(replyOf(n)) {
				t.Errorf("key %d was claimed %d times, and then gave %v and %q", n, firsts[n].Load(), first, sealed)
			}
		}
	})
}

func TestRequestThatHasGoneStillLearnsOfItsClaim(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		first, _, err := NewReplies(openNode(t, location).db).ClaimReply(ctx, 1, []byte("key"))
		if !first || err != nil {
			t.Errorf("got %v and %v, so the key could not be freed", first, err)
		}
	})
}

func TestOnlyExpiredRepliesAreForgotten(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		replies := NewReplies(s.db)
		tamper(t, s, `INSERT INTO replies WITH RECURSIVE numbers (n) AS
			(SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2500) SELECT n, 'old', '', n FROM numbers`)
		_, _, err := replies.ClaimReply(t.Context(), 1, []byte("new"))
		noError(t, err)
		noError(t, replies.ForgetReplies(t.Context()))
		var count int
		var key string
		_, err = s.db.One(t.Context(), []any{&key, &count}, "SELECT once_key, count(*) OVER () FROM replies")
		noError(t, err)
		if count != 1 || key != "new" {
			t.Errorf("%d replies are left, the first under %q", count, key)
		}
	})
}
