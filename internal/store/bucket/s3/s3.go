// Package s3 is the bucket driver for Amazon S3 and services that speak its API.
package s3

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"hop/internal/store/bucket"
	"hop/internal/store/bucket/awsconfig"
)

type driver struct {
	client *s3.Client
	bucket *string
}

// Open returns a driver for the named bucket. It makes no request.
func Open(ctx context.Context, name string) (bucket.Driver, error) {
	cfg, err := awsconfig.Load(ctx)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		// Self-hosted services seldom have a DNS name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
	})
	return &driver{client, &name}, nil
}

func (d *driver) Create(ctx context.Context, o bucket.Object) error {
	_, err := d.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket:      d.bucket,
		Key:         &o.Name,
		Body:        strings.NewReader(o.Body),
		ContentType: new("text/plain; charset=utf-8"),
		Metadata:    o.Meta,
		IfNoneMatch: new("*"),
	})
	if code(err) == "PreconditionFailed" {
		return bucket.ErrExists
	}
	return err
}

func (d *driver) Read(ctx context.Context, name string) (bucket.Object, error) {
	out, err := d.client.GetObject(ctx, &s3.GetObjectInput{Bucket: d.bucket, Key: &name})
	// The status would not do: a missing bucket and a lost proxy say 404 too.
	if code(err) == "NoSuchKey" {
		return bucket.Object{}, bucket.ErrAbsent
	}
	if err != nil {
		return bucket.Object{}, err
	}
	defer func() { _ = out.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(out.Body, bucket.MaxBody))
	return bucket.Object{Name: name, Body: string(body), Meta: out.Metadata, Written: aws.ToTime(out.LastModified)}, err
}

func (d *driver) List(ctx context.Context, after string, limit int) ([]string, bool, error) {
	pages := s3.NewListObjectsV2Paginator(d.client, &s3.ListObjectsV2Input{Bucket: d.bucket, StartAfter: &after, MaxKeys: new(int32(limit))})
	var names []string
	for len(names) == 0 && pages.HasMorePages() { // a page may be empty without being the last
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, false, err
		}
		for _, o := range page.Contents {
			names = append(names, aws.ToString(o.Key))
		}
	}
	return names, pages.HasMorePages(), nil
}

func code(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	return ""
}
