package bucket_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"hop/internal/store/bucket"
)

func testDriver(t *testing.T, s *service) {
	d, ctx := s.driver(t, s.New(t)), t.Context()
	names := []string{"Menu", "menu", "a b+c", "team/100%", "كتاب", "q?x#y"}
	meta := map[string]string{"hop-title": "Caf%C3%A9"}
	for _, name := range names {
		must(t, d.Create(ctx, bucket.Object{Name: name, Body: "body of " + name, Meta: meta}))
	}
	for _, name := range names {
		if err := d.Create(ctx, bucket.Object{Name: name, Body: "other"}); !errors.Is(err, bucket.ErrExists) {
			t.Errorf("second create of %q: %v", name, err)
		}
		if o, err := d.Read(ctx, name); err != nil || o.Body != "body of "+name || !maps.Equal(o.Meta, meta) {
			t.Errorf("read %q: %+v, %v", name, o, err)
		}
	}
	if _, err := d.Read(ctx, "absent"); !errors.Is(err, bucket.ErrAbsent) {
		t.Errorf("read of an absent name: %v", err)
	}

	var listed []string
	for after, more := "", true; more; after = listed[len(listed)-1] {
		page, another, err := d.List(ctx, after, 4)
		must(t, err)
		if len(page) > 4 {
			t.Fatalf("a page of %d", len(page))
		}
		listed, more = append(listed, page...), another
	}
	if !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(names))) {
		t.Errorf("listed %q", listed)
	}

	must(t, d.Create(ctx, bucket.Object{Name: "film", Body: strings.Repeat("x", 2*bucket.MaxBody)}))
	if o, err := d.Read(ctx, "film"); err != nil || len(o.Body) < bucket.MaxBody || s.scheme != "dynamodb" && len(o.Body) > bucket.MaxBody {
		t.Errorf("read %d bytes of a large object: %v", len(o.Body), err)
	}
}
