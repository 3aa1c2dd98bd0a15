package main

import "net/http"

func init() {
	register("create", "durable single creates from 64 clients", singleCreates)
	register("bulk", "durable creates through the bulk call, 10,000 at a time", bulkCreates)
}

func singleCreates(r *Run) {
	hop, d := r.StartHop(AnyCore), r.Seconds(4)
	var syncs []float64
	loads := Alternate(func() Load {
		syncs = append(syncs, r.Syncs())
		defer hop.Profile(r.name, d)()
		return hop.Create(connections, d)
	})[0]
	r.Report(Figure{"creates a second", MedianOf(loads, Load.Rate), "disk flushes", Median(syncs), AtLeast(10_000)})
	r.Report(Figure{Name: "µs of CPU a create", Value: MedianOf(loads, Load.Micros)})
	r.Report(Figure{Name: "p99, ms", Value: MedianOf(loads, Load.Tail)})
}

// bulkCreates makes one call after another. The requests are written before
// the clock starts and the replies checked after it stops.
func bulkCreates(r *Run) {
	hop, n := r.StartHop(AnyCore), r.Size(300_000)
	bodies := r.bulkBodies(n, nil)
	loads := Alternate(func() Load {
		defer hop.Profile(r.name, r.Seconds(2))()
		var replies [][]byte
		cpu := hop.CPU()
		seconds := Timed(func() {
			for _, body := range bodies {
				replies = append(replies, hop.Send(http.MethodPost, "/links/bulk", body))
			}
		})
		load := Load{Requests: float64(n), Seconds: seconds, CPU: hop.CPU() - cpu}
		var links []Link
		for _, reply := range replies {
			links = append(links, r.created(reply)...)
		}
		if len(links) != n {
			r.Fatalf("%d links were created, want %d", len(links), n)
		}
		hop.Verify(links)
		return load
	})[0]
	r.Report(Figure{Name: "links a second", Value: MedianOf(loads, Load.Rate), Target: AtLeast(150_000)})
	r.Report(Figure{Name: "µs of CPU a link", Value: MedianOf(loads, Load.Micros)})
}
