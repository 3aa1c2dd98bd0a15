package main

import (
	"os"
	"strings"
	"time"

	"hop/internal/testserver"
)

func init() {
	register("bucket", "memory of a node on MinIO, logging to Kafka, with more links than its cache holds; how fast a block spreads", bucketNode)
}

func bucketNode(r *Run) {
	const mebibyte = 1.048576 // in the megabytes of Memory
	minio := testserver.Buckets(r, "s3")
	for _, variable := range minio.Env(minio.Addr) {
		name, value, _ := strings.Cut(variable, "=")
		r.Must(os.Setenv(name, value))
	}
	store := minio.New(r)
	hop := r.StartHop(AnyCore, "--store", store, "--kafka", testserver.Kafka(r).Addr)
	idle, _ := hop.Memory()
	peak := func(name string) {
		_, peak := hop.Memory()
		r.Report(Figure{"peak MiB, " + name, peak / mebibyte, "at rest", idle / mebibyte, AtMost(128)})
	}

	var links []Link
	n := r.Size(20_000)
	seconds := Timed(func() { links = hop.Shorten(n, map[string]any{"title": strings.Repeat("long title ", 45)}) })
	r.Report(Figure{Name: "links a second, bulk", Value: float64(n) / seconds})
	peak("bulk creation")

	hop.ResetPeak()
	taps := r.Taps(links)
	taps.Clients = 256
	load := hop.Tap(taps, r.Seconds(20))
	hop.Verify(links)
	r.Report(Figure{Name: "redirects a second, cache overflowing", Value: load.Rate()})
	r.Report(Figure{Name: "MiB in the cache", Value: hop.Metrics()("hop_cache_bytes") / (1 << 20)})

	few := r.Taps(links[:max(1, n/20)])
	few.Clients = taps.Clients
	r.Report(Figure{Name: "redirects a second, cached", Value: hop.Tap(few, r.Seconds(5)).Rate()})
	peak("redirects")

	hop.BlockSpread(r.StartHop(AnyCore, "--store", store), links[:min(10, n)], 5*time.Second)
}
