package main

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"hop/internal/link"
	"hop/internal/testserver"
)

func init() {
	register("postgres-campaign", "two million personal links on PostgreSQL beside a bare COPY, and their size in Redis", postgresCampaign)
	register("nodes", "warm redirects with PostgreSQL, Redis and Kafka beside a single node, and how fast a block spreads", manyNodes)
}

func postgresCampaign(r *Run) {
	n := r.Size(2_000_000)
	file, redis := r.Customers(n, false), testserver.Redis(r)
	postgres := testserver.StartPostgres(r, sizedPostgres...)
	hop := r.StartHop(AnyCore, "--store", postgres.URL, "--redis", redis.URL)

	// The leanest rows that would do: ascending ids, and the one value that differs.
	var rows bytes.Buffer
	for i := range n {
		fmt.Fprintf(&rows, "%d\t%s\n", i, customerID(i))
	}
	conn, err := pgx.Connect(r.Ctx, postgres.URL)
	r.Must(err)
	defer func() { _ = conn.Close(r.Ctx) }()
	bareCopy := func() float64 {
		postgres.Query(r, "CREATE TABLE bare (id bigint PRIMARY KEY, value text NOT NULL)")
		postgres.Query(r, "CHECKPOINT")
		defer postgres.Query(r, "DROP TABLE bare")
		return Timed(func() {
			_, err := conn.PgConn().CopyFrom(r.Ctx, bytes.NewReader(rows.Bytes()), "COPY bare FROM STDIN")
			r.Must(err)
		})
	}
	made, empty := 0, redisMemory(r, redis)
	seconds := Alternate(bareCopy, func() float64 {
		postgres.Query(r, "CHECKPOINT")
		made++
		took, _ := hop.Campaign("sale"+strconv.Itoa(made), file)
		hop.await(func() error {
			if keys, _ := strconv.Atoi(redis.Do(r, "DBSIZE")); keys < made*(n/link.RunSize+1) {
				return fmt.Errorf("only %d keys are in Redis", keys)
			}
			return nil
		})
		return took
	})
	r.Report(Figure{"seconds, file to file", Median(seconds[1]), "bare COPY", Median(seconds[0]), RatioAtMost(1.5)})
	r.Report(Figure{Name: "bytes a link in PostgreSQL", Value: tableBytes(r, postgres, "runs") / float64(made*n)})

	hop.Stop()
	warm, few := redisMemory(r, redis), r.Size(100_000)
	redis.Do(r, "EVAL", `for i = 1, ARGV[1] do redis.call('SET', string.format('link:%07d', i), ARGV[2], 'EX', 172800) end`,
		"0", strconv.Itoa(few), customerURL(0))
	r.Report(Figure{"bytes a link in Redis", (warm - empty) / float64(made*n), "a key for each", (redisMemory(r, redis) - warm) / float64(few), AtMost(64)})
}

func manyNodes(r *Run) {
	kafka := testserver.Kafka(r)
	flags := []string{"--store", testserver.StartPostgres(r, sizedPostgres...).URL, "--redis", testserver.Redis(r).URL, "--kafka", kafka.Addr}
	var links []Link
	tap := func(name string, hop *Hop) func() Load {
		links = hop.Shorten(r.Size(100_000), nil)
		hop.Verify(links)
		return hop.Warmed(name, links, r.Seconds(5))
	}
	single, node := r.StartHop(ServerCore), r.StartHop(ServerCore, flags...)
	loads := Alternate(tap("single", single), tap("node", node))
	report := func(name string, figure func(Load) float64, target Target) {
		r.Report(Figure{name, MedianOf(loads[1], figure), "single node", MedianOf(loads[0], figure), target})
	}
	report("redirects a CPU-second", Load.PerCPUSecond, RatioAtLeast(0.9))
	report("redirects a second", Load.Rate, Target{})
	report("p99, ms", Load.Tail, Target{})
	var logged float64
	for _, partition := range kafka.Cluster.PartitionInfos("hop.clicks") {
		logged += float64(partition.NumBytes)
	}
	r.Report(Figure{Name: "bytes a click in Kafka", Value: logged / node.Metrics()("hop_clicks_counted_total")})

	node.BlockSpread(r.StartHop(AnyCore, flags...), links[:min(20, len(links))], time.Second)
}
