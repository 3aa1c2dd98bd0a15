package e2e

import (
	"fmt"
	"testing"
)

func TestUnknownPathsSpareTheStoreAndHideNoName(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		a, b := serve(t, "--store", store), serve(t, "--store", store)
		const page = "https://example.com/"
		old := make([]object, 2500)
		for i := range old {
			old[i] = object{"url": page, "alias": fmt.Sprint("Old-", i)}
		}
		a.api("POST", "/links/bulk", object{"links": old}).is(200)
		private := a.create(object{"url": page, "private": true})

		tried := 0
		becomes(t, 0.0, func() float64 {
			before := b.metric("hop_cache_misses_total")
			for range 200 {
				tried++
				b.tap(fmt.Sprint("unknown-", tried)).is(404)
			}
			return b.metric("hop_cache_misses_total") - before
		})

		for i := range old {
			b.tap(fmt.Sprint("old-", i)).leadsTo(page)
		}
		b.tap(private).leadsTo(page)
		b.tap("OLD-7.").leadsTo(page)
		// Names from another node work at once, even those that have just been tried.
		for i := range 20 {
			b.tap(fmt.Sprint("new-", i)).is(404)
			b.tap(a.create(object{"url": page, "alias": fmt.Sprint("New-", i)})).leadsTo(page)
			b.tap(a.create(object{"url": page, "private": true})).leadsTo(page)
		}
		a.hop("import", a.file("links.csv", "url,alias\n"+page+",Moved\n"))
		b.tap("Moved").leadsTo(page)
	})
}
