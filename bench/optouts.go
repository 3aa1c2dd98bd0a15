package main

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"slices"
	"time"
)

func init() {
	register(scenario{name: "opt-outs", run: optOutCrowd, incomparable: "the released binary has no opt-out links",
		about: "64 clients use one campaign's opt-out links on PostgreSQL a millisecond away, beside single creates"})
}

func optOutCrowd(r *Run) {
	hop := r.StartHop(AnyCore, "--store", r.StartPostgres().URL)
	each := r.Size(3000)
	file := r.File("customers.csv", shortRows(0, *rounds*each))
	out := hop.CLI("campaign", "create", "sale", file, "--url", shortRowStem("sale")+"{id}", "--ref", "id",
		"--message", "{short_url} Stop: {opt_out_url}")
	rows, err := csv.NewReader(bytes.NewReader(out)).ReadAll()
	r.Must(err)
	column := slices.Index(rows[0], "opt_out_url")
	rows = rows[1:]

	var slowestCreates Samples
	create := func() { hop.Shorten(1, nil) }
	rates := Alternate(r, func() float64 { return hop.Create(plainCreate, connections, r.Seconds(2)).Rate() }, func() float64 {
		stopCreating := r.Meanwhile(20*time.Millisecond, create)
		seconds := Timed(func() { r.Parallel(connections, each, func(i int) { r.postOptOut(rows[i][column]) }) })
		slowestCreates = append(slowestCreates, slices.Max(stopCreating()))
		rows = rows[each:]
		return float64(each) / seconds
	})
	if listed := bytes.Count(hop.CLI("person", "export-opt-outs"), []byte("\n")) - 1; listed != *rounds*each {
		r.Fatalf("%d people have opted out, want %d", listed, *rounds*each)
	}
	r.Report(Figure{Name: "opt-outs a second", Values: rates[1], Against: "single creates", Baseline: rates[0]})
	r.Report(Figure{Name: "slowest create meanwhile, ms", Values: slowestCreates, Target: AtMost(100)})
}

func (r *Run) postOptOut(url string) {
	if status := r.postAsVisitor(url, nil); status != http.StatusOK {
		r.Fatalf("%s answered %d", url, status)
	}
}
