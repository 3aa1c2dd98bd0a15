// Package gcs is the bucket driver for Google Cloud Storage. It uses Google's
// client for the JSON API, which adds half as much to the binary as
// cloud.google.com/go/storage does and finds credentials in the same way.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"hop/internal/store/bucket"
)

// driver holds the service's methods, so that the linker can drop the others.
type driver struct {
	insert func(string, *storage.Object) *storage.ObjectsInsertCall
	get    func(string, string) *storage.ObjectsGetCall
	list   func(string) *storage.ObjectsListCall
	bucket string
}

// Open returns a driver for the named bucket, with Application Default
// Credentials, or with none if STORAGE_EMULATOR_HOST is set.
func Open(ctx context.Context, name string) (bucket.Driver, error) {
	opts := []option.ClientOption{option.WithScopes(storage.DevstorageReadWriteScope), option.WithTelemetryDisabled()}
	if host := os.Getenv("STORAGE_EMULATOR_HOST"); host != "" {
		if !strings.Contains(host, "://") {
			host = "http://" + host
		}
		opts = append(opts, option.WithoutAuthentication(), option.WithEndpoint(strings.TrimSuffix(host, "/")+"/storage/v1/"))
	}
	// The context lives on in the credentials, which must outlast start-up.
	service, err := storage.NewService(context.WithoutCancel(ctx), opts...)
	if err != nil {
		return nil, fmt.Errorf("load the Google Cloud credentials: %w", err)
	}
	return &driver{service.Objects.Insert, service.Objects.Get, service.Objects.List, name}, nil
}

func (d *driver) Create(ctx context.Context, o bucket.Object) error {
	_, err := retry(ctx, func() (*storage.Object, error) {
		return d.insert(d.bucket, &storage.Object{Name: o.Name, Metadata: o.Meta}).
			IfGenerationMatch(0).
			// Without a chunk size of 0, each upload allocates 16 MiB.
			Media(strings.NewReader(o.Body), googleapi.ChunkSize(0), googleapi.ContentType("text/plain; charset=utf-8")).
			Fields("name").Context(ctx).Do()
	})
	if e, ok := errors.AsType[*googleapi.Error](err); ok && e.Code == http.StatusPreconditionFailed {
		return bucket.ErrExists
	}
	return err
}

// Read takes two calls, as the JSON API gives either metadata or body.
func (d *driver) Read(ctx context.Context, name string) (bucket.Object, error) {
	about, err := retry(ctx, func() (*storage.Object, error) {
		return d.get(d.bucket, name).Fields("metadata", "timeCreated").Context(ctx).Do()
	})
	if noSuchObject(err) {
		return bucket.Object{}, bucket.ErrAbsent
	}
	if err != nil {
		return bucket.Object{}, err
	}
	body, err := retry(ctx, func() ([]byte, error) {
		res, err := d.get(d.bucket, name).Context(ctx).Download()
		if err != nil {
			return nil, err
		}
		defer func() { _ = res.Body.Close() }()
		return io.ReadAll(io.LimitReader(res.Body, bucket.MaxBody))
	})
	written, _ := time.Parse(time.RFC3339, about.TimeCreated)
	return bucket.Object{Name: name, Body: string(body), Meta: about.Metadata, Written: written}, err
}

func (d *driver) List(ctx context.Context, after string, limit int) ([]string, bool, error) {
	// The offset is inclusive, so ask for one more and drop it.
	call := d.list(d.bucket).StartOffset(after).MaxResults(int64(limit)+1).Fields("items/name", "nextPageToken").Context(ctx)
	for {
		page, err := retry(ctx, func() (*storage.Objects, error) { return call.Do() })
		if err != nil {
			return nil, false, err
		}
		var names []string
		for _, o := range page.Items {
			if o.Name != after {
				names = append(names, o.Name)
			}
		}
		if len(names) > 0 || page.NextPageToken == "" {
			return names[:min(len(names), limit)], len(names) > limit || page.NextPageToken != "", nil
		}
		call.PageToken(page.NextPageToken) // a page may be empty without being the last
	}
}

// noSuchObject tells the service's word on an object from two other 404s: a
// missing bucket, which only the message reveals, and a proxy's page, which has none.
func noSuchObject(err error) bool {
	e, ok := errors.AsType[*googleapi.Error](err)
	return ok && e.Code == http.StatusNotFound && e.Message != "" && !strings.Contains(e.Message, "bucket does not exist")
}

// retry makes up to three attempts at a call; this client makes only one.
func retry[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for pause := 50 * time.Millisecond; ; pause *= 4 {
		v, err := call()
		if err == nil || !passing(err) || pause > 200*time.Millisecond {
			return v, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return v, err
		}
	}
}

// passing reports whether Google's retry guide says to try again: after 408,
// 429, any 5xx, or no answer.
func passing(err error) bool {
	e, ok := errors.AsType[*googleapi.Error](err)
	return !ok || e.Code == http.StatusRequestTimeout || e.Code == http.StatusTooManyRequests || e.Code >= 500
}
