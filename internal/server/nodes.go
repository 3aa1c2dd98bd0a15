package server

import (
	"context"
	"errors"
	"slices"

	"hop/internal/cache"
	"hop/internal/cdn"
	"hop/internal/link"
	"hop/internal/store/bucket"
	"hop/internal/store/kafka"
	"hop/internal/store/sqlstore"
)

// NodeSettings are the flags for when one machine is not enough.
type NodeSettings struct {
	Replica []string     `group:"Many nodes" sep:" " placeholder:"URL" help:"A PostgreSQL replica for redirects to read; repeatable."`
	Redis   string       `group:"Many nodes" placeholder:"URL" help:"redis:// or rediss:// URL of a shared cache, single or cluster."`
	CDN     []string     `group:"Many nodes" name:"cdn" placeholder:"URL" help:"A CDN to purge: cloudflare://TOKEN@ZONE_ID, fastly://TOKEN@SERVICE_ID or varnish://TOKEN@HOST:PORT; repeatable."`
	NoJobs  bool         `group:"Many nodes" help:"Leave counting and the other background jobs to hop worker."`
	Kafka   kafka.Config `group:"Many nodes" embed:""`
}

// openShared puts Redis and the replicas under the memory cache, so it comes before startLinks.
func (s *server) openShared(context.Context) (err error) {
	if s.Redis != "" {
		if s.redis, err = cache.DialRedis(s.Redis); err != nil {
			return err
		}
		s.onStop(func() error { s.redis.Close(); return nil })
	}
	if s.redis == nil && len(s.Replica) == 0 {
		return nil
	}
	if s.sql == nil && len(s.Replica) > 0 {
		return errors.New("--replica needs PostgreSQL")
	}
	var replicas []cache.Replica
	for _, location := range slices.Compact(slices.Sorted(slices.Values(s.Replica))) {
		replica, err := s.sql.OpenReplica(location)
		if err != nil {
			return err
		}
		s.onStop(replica.Close)
		replicas = append(replicas, replica)
	}
	// Not the start's context, which ends when the drain begins.
	life, stop := context.WithCancel(context.Background())
	s.onStop(func() error { stop(); return nil })
	if s.sql == nil {
		s.shared, err = cache.NewShared(life, s.bucket.Redirects(), s.feed, s.redis, nil, s.metrics)
		s.source, s.store = s.shared, bucketThrough{s.bucket, s.shared}
		return err
	}
	if s.shared, err = cache.NewShared(life, s.sql, s.feed, s.redis, replicas, s.metrics); err != nil {
		return err
	}
	s.source, s.store = s.shared, writtenThrough{s.sql, s.shared}
	return nil
}

// writtenThrough embeds the store itself, to keep all that it can do beyond link.Store.
type writtenThrough struct {
	*sqlstore.Store
	shared *cache.Shared
}

func (w writtenThrough) Insert(ctx context.Context, batch *link.Batch) error {
	return w.shared.Insert(ctx, w.Store, batch)
}

// bucketThrough is writtenThrough for a bucket.
type bucketThrough struct {
	*bucket.Store
	shared *cache.Shared
}

func (b bucketThrough) Insert(ctx context.Context, batch *link.Batch) error {
	return b.shared.Insert(ctx, b.Store, batch)
}

// openKafka leaves s.kafka nil unless there are brokers.
func (s *server) openKafka(context.Context) (err error) {
	if len(s.Kafka.Brokers) == 0 {
		return nil
	}
	if s.kafka, err = kafka.Open(s.Kafka); err == nil {
		s.onStop(func() error { s.kafka.Close(); return nil })
	}
	return err
}

func (s *server) startCDN(context.Context) error {
	if len(s.CDN) == 0 {
		return nil
	}
	if s.sql == nil {
		return errors.New("--cdn needs SQLite or PostgreSQL")
	}
	purged := map[string]bool{}
	for _, address := range s.CDN {
		client, err := cdn.Open(address)
		if err != nil {
			return err
		}
		if !purged[client.Name] {
			purged[client.Name] = true
			s.alone("purge "+client.Name, cdn.NewPurger(client, s.sql, s.metrics).Run)
		}
	}
	s.links.HasCDN, s.redirects.Edge = true, &cdn.Edge{Behind: s.sql.Behind}
	return nil
}
