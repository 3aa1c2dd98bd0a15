package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"hop/internal/testserver"
)

const (
	appleAgent   = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	inAppAgent   = phone + " [FB_IAB/FB4A;FBAV/470.0.0.1;]"
	desktopAgent = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"
)

// nightHit is one request of a send night, and the truth about it.
type nightHit struct {
	row                  int
	from, agent, city    string
	method, purpose      string
	browser              string // for a person
	person, partOfASweep bool
}

// sendNight makes the hits on a campaign's rows, in the order that they are sent.
func sendNight(rows int) []nightHit {
	random := rand.New(rand.NewPCG(19, 0))
	cities := []string{"Mumbai", "Mumbai", "Delhi", "Pune"}
	var hits []nightHit
	for i, row := range random.Perm(rows) {
		h := nightHit{row: row, from: fmt.Sprintf("49.36.%d.%d", i/250, i%250), method: "GET", city: cities[random.IntN(4)], person: true}
		switch {
		case i < 2000: // identical phones behind one carrier's address
			h.from, h.agent, h.browser = "106.192.0.1", phone, "Chrome"
		case i < 2600:
			kind := [][2]string{{appleAgent, "Safari"}, {inAppAgent, "Facebook"}, {desktopAgent, "Chrome"}}[random.IntN(3)]
			h.agent, h.browser = kind[0], kind[1]
		case i < 2700:
			h.agent, h.method, h.person = phone, "HEAD", false
		case i < 2800:
			h.agent, h.purpose, h.person = phone, "prefetch", false
		default:
			continue
		}
		for hits = append(hits, h); h.person && random.IntN(6) == 0; {
			hits = append(hits, h)
		}
		if random.IntN(5) == 0 {
			h.person = false
			h.agent = []string{"WhatsApp/2.24.12.78 A", desktopAgent + " GoogleMessages", appleAgent + " facebookexternalhit/1.1 Facebot Twitterbot/1.0"}[random.IntN(3)]
			hits = append(hits, h)
		}
	}
	random.Shuffle(len(hits), func(i, j int) { hits[i], hits[j] = hits[j], hits[i] })

	// Each scanner starts just before the middle, so its first hits pass for people's until after the crash.
	anyOrder, middle := random.Perm(rows), len(hits)/2
	var sweeps []nightHit
	for i := range 150 {
		sweeps = append(sweeps,
			nightHit{row: anyOrder[i], from: "52.1.1.1", agent: desktopAgent, method: "GET", city: "Ashburn", partOfASweep: true},
			nightHit{row: 500 + i, from: "52.2.2.2", agent: phone, method: "GET", city: "Ashburn", partOfASweep: true})
	}
	return slices.Insert(hits, middle+len(sweeps)/2-20, sweeps...)
}

// play sends hits from a few clients at once.
func (n *node) play(urls []string, hits []nightHit) {
	next := make(chan nightHit)
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for h := range next {
				r, err := n.try(h.method, urls[h.row], nil, "User-Agent", h.agent, "X-Forwarded-For", h.from,
					"Sec-Purpose", h.purpose, "CF-IPCountry", "IN", "CF-IPCity", h.city)
				if err != nil || r.status != 302 {
					n.t.Errorf("%+v: %v %v", h, r, err)
				}
			}
		})
	}
	for _, h := range hits {
		next <- h
	}
	close(next)
	clients.Wait()
}

func TestSendNight(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		testSendNight(t, "--store", filepath.Join(t.TempDir(), "hop.db"))
	})
	t.Run("postgres and kafka", func(t *testing.T) {
		t.Parallel()
		testSendNight(t, "--store", testserver.Postgres(t), "--kafka", testserver.Kafka(t).Addr)
	})
}

func testSendNight(t *testing.T, flags ...string) {
	const rows = 4000
	n := serve(t, append(flags, "--no-jobs", "--country-header", "CF-IPCountry", "--city-header", "CF-IPCity")...)
	counter := newNode(t, flags...)
	counter.flags[0] = "worker"
	counter.start()

	file := "id\n"
	for row := range rows {
		file += strconv.Itoa(row) + "\n"
	}
	var urls []string
	for _, row := range parseCSV(t, n.hop("campaign", "create", "diwali", n.file("people.csv", file), "--url", "https://shop.example.com/?c={id}", "--ref", "id"))[1:] {
		urls = append(urls, row[1])
	}

	hits := sendNight(rows)
	half := len(hits) / 2
	settled := func() { becomes(t, 0, func() float64 { return n.metric("hop_clicks_pending") }) }
	n.play(urls, hits[:half])
	settled()
	counter.kill()
	n.play(urls, hits[half:half+500])
	counter.start()
	n.play(urls, hits[half+500:half+1000])
	counter.kill() // this time with clicks on their way
	counter.start()
	n.play(urls, hits[half+1000:])
	settled()
	equal(t, n.metric("hop_clicks_counted_total"), float64(len(hits)))

	checkSendNight(n, urls, hits)
	n.hop("replay")
	checkSendNight(n, urls, hits)
}

func checkSendNight(n *node, urls []string, hits []nightHit) {
	t := n.t
	var people, bots int
	clicks, suspects, by := map[string]int{}, map[string]int{}, map[string]int{}
	for _, h := range hits {
		if h.partOfASweep {
			suspects[strconv.Itoa(h.row)]++
		}
		if !h.person {
			bots++
			continue
		}
		people++
		clicks[strconv.Itoa(h.row)]++
		by["city "+h.city]++
		by["browser "+h.browser]++
	}

	var stats struct {
		Clicks, Bots, Uniques int
		Series                []struct{ Clicks int }
		By                    map[string][]struct {
			Name   string
			Clicks int
		}
		Top []struct {
			ShortURL string
			Clicks   int
		}
	}
	n.api("GET", "/campaigns/diwali/stats?interval=minute&tz=Asia/Kolkata", nil).is(200).into(&stats)
	equal(t, [3]int{stats.Clicks, stats.Bots, stats.Uniques}, [3]int{people, bots, len(clicks)})
	for _, point := range stats.Series {
		stats.Clicks -= point.Clicks
	}
	equal(t, stats.Clicks, 0)
	gotBy := map[string]int{}
	for _, dimension := range []string{"city", "browser"} {
		for _, share := range stats.By[dimension] {
			gotBy[dimension+" "+share.Name] = share.Clicks
		}
	}
	equal(t, gotBy, by)

	gotClicks, gotSuspects, most := map[string]int{}, map[string]int{}, 0
	for _, row := range parseCSV(t, n.hop("campaign", "taps", "diwali"))[1:] {
		gotClicks[row[0]], _ = strconv.Atoi(row[2])
		most = max(most, gotClicks[row[0]])
	}
	equal(t, gotClicks, clicks)
	for _, row := range parseCSV(t, n.hop("campaign", "taps", "diwali", "--suspects"))[1:] {
		if row[5] != "0" {
			gotSuspects[row[0]], _ = strconv.Atoi(row[5])
		}
	}
	equal(t, gotSuspects, suspects)

	top := stats.Top[0]
	equal(t, [2]int{top.Clicks, clicks[strconv.Itoa(slices.Index(urls, top.ShortURL))]}, [2]int{most, most})
	contains(t, n.hop("stats", top.ShortURL, "--csv"), fmt.Sprintf("total,%s,%d,", top.ShortURL, most), "uniques,links tapped,1,")
	contains(t, n.hop("stats", "--csv"), fmt.Sprintf("campaign,diwali,%d,", people))
	contains(t, n.hop("campaign", "stats", "diwali"), "2,600  links tapped: 65.0% of 4,000", "Mumbai")
}
