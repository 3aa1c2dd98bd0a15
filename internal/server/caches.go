package server

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"slices"

	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/redirect/cache"
	"hop/internal/store"
)

// A node on a bucket is meant to live in 128 MiB. So it has a smaller cache, and
// its heap may grow by a quarter between collections rather than double.
const (
	databaseCacheSize Bytes = 128 << 20
	bucketCacheSize   Bytes = 8 << 20
	bucketGCPercent         = 25
)

// caches are the tiers between a redirect and the store.
type caches struct {
	// resolver finds links through all the tiers.
	resolver link.Resolver
	memory   *cache.Memory
	// shared is Redis and the replicas. It is nil without --redis and --replica.
	shared *cache.Shared
	// links is the link store. With Redis, it puts new links there too.
	links link.Store
	// counts is where nodes share the counts of rate limits. It is nil without --redis.
	counts limit.Redis
}

func (s *Settings) redisConfig() cache.RedisConfig {
	return cache.RedisConfig{URL: s.Redis, CA: s.RedisCA}
}

func (p *process) openCaches(ctx context.Context, stores *store.Set) (*caches, error) {
	c := &caches{links: stores.Links}
	var redis *cache.RedisClient
	var err error
	if p.Redis != "" {
		redis, err = cache.DialRedis(p.redisConfig())
		if err != nil {
			return nil, err
		}
		p.onStopCall(redis.Close)
		c.counts = redis
	}

	var source link.Source = stores.Redirects
	if redis != nil || len(p.Replica) > 0 {
		c.shared, err = p.openShared(stores, redis)
		if err != nil {
			return nil, err
		}
		source = c.shared
		c.links = writeThrough{Store: stores.Links, shared: c.shared}
	}

	db := stores.Database
	size := cmp.Or(p.CacheSize, databaseCacheSize)
	if db == nil {
		size = cmp.Or(p.CacheSize, bucketCacheSize)
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(bucketGCPercent)
		}
	}
	if db != nil {
		p.limitHeap(size)
		p.addThreadsForTheDisk()
	}
	c.memory = cache.NewMemory(source, uint64(size), p.metrics)
	stores.Feed.Subscribe(c.memory.Apply)
	c.resolver = link.Resolver{Source: c.memory, Decoder: stores.Links}
	if db != nil {
		filter := cache.NewNameFilter(ctx, db.Names, stores.Feed)
		c.resolver.NameFilter = filter
		c.resolver.CatchUp = filter.CatchUp
	}
	if db != nil && c.shared == nil {
		c.memory.ReadAhead = db.ReadAhead
	}
	return c, nil
}

// limitHeap keeps the heap near the cache's size, unless GOGC is set.
func (p *process) limitHeap(cacheSize Bytes) {
	if os.Getenv("GOGC") == "" {
		p.background(heapBudget{bytes: uint64(cacheSize) + heapBesideCache}.run)
	}
}

// openShared opens the replicas, and puts them and Redis, which may be nil, in front of the store.
func (p *process) openShared(stores *store.Set, redis *cache.RedisClient) (*cache.Shared, error) {
	var replicas []cache.Replica
	for _, location := range slices.Compact(slices.Sorted(slices.Values(p.Replica))) {
		replica, err := stores.Database.OpenReplica(location)
		if err != nil {
			return nil, err
		}
		p.onStop(replica.Close)
		replicas = append(replicas, replica)
	}
	// Not the start's context, which ends when the drain begins.
	life, stop := context.WithCancel(context.Background())
	p.onStopCall(stop)
	return cache.NewShared(life, stores.Redirects, stores.Feed, redis, replicas, p.metrics)
}

// writeThrough is a link store whose new links are in Redis when Insert returns.
type writeThrough struct {
	link.Store
	shared *cache.Shared
}

func (w writeThrough) Insert(ctx context.Context, batch *link.Batch) error {
	return w.shared.Insert(ctx, w.Store, batch)
}
