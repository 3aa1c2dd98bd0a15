package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hop/internal/cache"
	"hop/internal/link"
	"hop/internal/store/bucket"
)

var bucketDrivers = map[string]func(ctx context.Context, name string) (bucket.Driver, error){}

// The default sizes of the memory cache. A node on a bucket is meant to live in
// 128 MiB, and the garbage collector needs as much again as the cache holds.
const (
	sqlCacheSize    Bytes = 128 << 20
	bucketCacheSize Bytes = 16 << 20
)

func (s *server) openBucket(ctx context.Context) error {
	scheme, name, _ := strings.Cut(strings.TrimSuffix(s.Store, "/"), "://")
	open := bucketDrivers[scheme]
	switch {
	case open == nil:
		return errors.New("--store must be a file, or start with postgres://, gs://, s3:// or dynamodb://")
	case name == "" || strings.ContainsAny(name, "/?#@: "):
		return errors.New("--store takes the name of a bucket or table alone; credentials, region and endpoint come from the SDK's environment variables")
	case s.PurgeAfterDays > 0:
		return errors.New("--purge-after-days needs SQLite or PostgreSQL: nothing is ever deleted from this store")
	}
	driver, err := open(ctx, name)
	if err == nil {
		s.bucket, err = bucket.Open(ctx, driver, s.metrics)
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", s.Store, err)
	}
	s.CacheSize = cmp.Or(s.CacheSize, bucketCacheSize)
	s.store, s.source, s.feed, s.accounts = s.bucket, s.bucket.Redirects(), &s.bucket.Feed, s.bucket.LoadDirectory
	return nil
}

// bucketThrough is writtenThrough for a bucket.
type bucketThrough struct {
	*bucket.Store
	shared *cache.Shared
}

func (b bucketThrough) Insert(ctx context.Context, batch *link.Batch) error {
	return b.shared.Insert(ctx, b.Store, batch)
}
