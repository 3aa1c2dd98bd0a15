package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"hop/internal/store/bucket"
	"hop/internal/store/bucket/dynamo"
	"hop/internal/store/bucket/gcs"
	"hop/internal/store/bucket/s3"
)

var bucketDrivers = map[string]func(ctx context.Context, name string) (bucket.Driver, error){
	"gs": gcs.Open, "s3": s3.Open, "dynamodb": dynamo.Open,
}

// A node on a bucket is meant to live in 128 MiB. So it has a smaller cache, and
// its heap may grow by a quarter between collections rather than double.
const (
	sqlCacheSize    Bytes = 128 << 20
	bucketCacheSize Bytes = 8 << 20
	bucketGCPercent       = 25
)

func (s *server) openBucket(ctx context.Context) error {
	scheme, name, _ := strings.Cut(strings.TrimSuffix(s.Store, "/"), "://")
	open := bucketDrivers[scheme]
	switch {
	case open == nil:
		return errStoreForm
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
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(bucketGCPercent)
	}
	s.CacheSize = cmp.Or(s.CacheSize, bucketCacheSize)
	s.store, s.source, s.feed, s.accounts = s.bucket, s.bucket.Redirects(), &s.bucket.Feed, s.bucket.LoadDirectory
	return nil
}
