package main

import (
	"strconv"
	"strings"

	"hop/internal/testserver"
)

// sizedPostgres holds the one setting that any installation would raise. Durability is PostgreSQL's default.
var sizedPostgres = []string{"shared_buffers=1GB"}

func init() {
	register("cold", "first taps on single links, each missing memory: from Redis, a replica and PostgreSQL", func(r *Run) {
		postgres, redis := testserver.StartPostgres(r, sizedPostgres...), testserver.Redis(r)
		maker := r.StartHop(AnyCore, "--store", postgres.URL, "--redis", redis.URL, "--no-jobs")
		// As many partitions as twelve billion links take, since their number affects each query.
		for range 48 {
			postgres.Query(r, "UPDATE installation SET next_id = next_id + 250e6")
			maker.Shorten(1, nil)
		}
		empty := redisMemory(r, redis)
		links := maker.Shorten(r.Size(400_000), nil)
		maker.Stop()
		r.Report(Figure{Name: "bytes a single link in Redis", Value: (redisMemory(r, redis) - empty) / float64(len(links))})
		r.Report(Figure{Name: "bytes a single link in PostgreSQL", Value: tableBytes(r, postgres, "links") / float64(len(links))})
		postgres.Query(r, "VACUUM ANALYZE")
		replica := postgres.Replica(r)

		taps := r.Taps(links)
		taps.Once = true
		// Each round has a new node, with too little memory to read far ahead.
		from := func(tier string, flags ...string) func() Load {
			return func() Load {
				hop := r.StartHop(AnyCore, append(flags, "--store", postgres.URL, "--no-jobs", "--cache-size", "4MB")...)
				defer hop.Stop()
				hop.Verify(links)
				defer hop.Profile("cold-"+tier, r.Seconds(4))()
				load := hop.Tap(taps, r.Seconds(4))
				metric := "hop_cache_misses_total"
				if len(flags) > 0 {
					metric = `hop_shared_reads_total{tier="` + tier + `"}`
				}
				reads := hop.Metrics()(metric) / load.Requests
				if r.Logf("%.2f reads of %s a redirect", reads, tier); reads < 0.95 {
					r.Fatalf("not every redirect came from %s", tier)
				}
				return load
			}
		}
		loads := Alternate(from("redis", "--redis", redis.URL), from("replica", "--replica", replica.URL), from("primary"))
		for i, name := range []string{"Redis", "a replica", "PostgreSQL"} {
			r.Report(Figure{Name: "redirects a second from " + name, Value: MedianOf(loads[i], Load.Rate), Target: AtLeast(12_000)})
			r.Report(Figure{Name: "p99 from " + name + ", ms", Value: MedianOf(loads[i], Load.Tail), Target: AtMost(50)})
			r.Report(Figure{Name: "µs of hop's CPU a redirect from " + name, Value: MedianOf(loads[i], Load.Micros)})
		}
	})
}

func redisMemory(r *Run, redis *testserver.RedisServer) float64 {
	_, rest, _ := strings.Cut(redis.Do(r, "INFO", "memory"), "used_memory:")
	bytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	r.Must(err)
	return bytes
}

// tableBytes is the size of a partitioned table with its indexes.
func tableBytes(r *Run, postgres *testserver.PostgresServer, table string) (bytes float64) {
	postgres.Query(r, "SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_partition_tree('"+table+"')", &bytes)
	return bytes
}
