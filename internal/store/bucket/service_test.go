package bucket_test

import (
	"context"
	"strings"
	"testing"

	"hop/internal/store/bucket"
	"hop/internal/store/bucket/dynamo"
	"hop/internal/store/bucket/gcs"
	"hop/internal/store/bucket/s3"
	"hop/internal/testserver"
)

// TestServices starts each server once, and runs every test against it.
func TestServices(t *testing.T) {
	for _, scheme := range testserver.BucketSchemes {
		t.Run(scheme, func(t *testing.T) {
			s := &service{testserver.Buckets(t, scheme), scheme}
			for name, test := range map[string]func(*testing.T, *service){
				"driver": testDriver,
			} {
				t.Run(name, func(t *testing.T) { test(t, s) })
			}
		})
	}
}

type service struct {
	*testserver.BucketServer
	scheme string
}

func (s *service) driver(t *testing.T, url string) bucket.Driver { return s.driverAt(t, url, s.Addr) }

func (s *service) driverAt(t *testing.T, url, addr string) bucket.Driver {
	t.Helper()
	for _, variable := range s.Env(addr) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	open := map[string]func(context.Context, string) (bucket.Driver, error){"s3": s3.Open, "gs": gcs.Open, "dynamodb": dynamo.Open}
	d, err := open[s.scheme](t.Context(), strings.TrimPrefix(url, s.scheme+"://"))
	must(t, err)
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
