package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPhoneNumbersWithoutACountry(t *testing.T) {
	t.Parallel()
	n := serve(t)
	flags := []string{"--url", "shop.example/?c={id}", "--ref", "id", "--phone", "phone"}
	// Read as if they began with a country code, these would be numbers in Iran and Singapore.
	for _, national := range []string{"9876543210", "6591234567", "098765 43210", "(415) 555-2671"} {
		file := n.file("national.csv", "id,phone\n1,+919876543211\n2,"+national+"\n")
		out := n.run("", slices.Concat([]string{"campaign", "create", "national", file}, flags)...)
		contains(t, out.stderr, "no country code in 1 of the rows", "--phone-region")
	}
	const spellings = "id,phone\n1,+91 98765 43210\n2,919876543210\n3,0091 98765 43210\n4,4915112345678\n"
	equal(t, columnOf(t, n.makeCampaign("sale", spellings, flags...), "id"), []string{"1", "4"})
}

func TestOnePhoneGetsOneMessageAcrossFilesAndCalls(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		number := func(i int) string { return fmt.Sprint(9876500000 + i) }
		// addFile and addRows take a reference and a phone number for each row, and return who gets a message.
		addFile := func(n *node, rows ...string) []string {
			file := "id,phone\n" + strings.Join(rows, "\n")
			return columnOf(t, n.makeCampaign("sale", file, "--append"), "id")
		}
		addRows := func(n *node, rows ...string) (sent []string) {
			var values []object
			for _, row := range rows {
				ref, phone, _ := strings.Cut(row, ",")
				values = append(values, object{"id": ref, "phone": phone})
			}
			for i, result := range n.addRows("sale", values) {
				if result.ShortURL == "" {
					equal(t, result.LeftOut, "repeat")
				} else {
					sent = append(sent, values[i]["id"].(string))
				}
			}
			return sent
		}

		large := "id,phone\n" // The index keeps a file of this size in another form than a small one.
		for i := range 4200 {
			large += fmt.Sprintf("L%d,%s\n", i, number(i))
		}
		n.makeCampaign("sale", large, "--url", "shop.example/?c={id}", "--ref", "id", "--phone", "phone", "--phone-region", "IN")
		equal(t, addFile(n, "twin,+91"+number(7), "small,"+number(5000)), []string{"small"})
		equal(t, addRows(n, "twin,0"+number(8), "L8,"+number(8), "twin,"+number(5000), "call,"+number(5001), "twin,"+number(5001)),
			[]string{"L8", "call"})
		equal(t, addRows(n, "twin,"+number(5001), "call,"+number(5001)), []string{"call"})
		equal(t, addFile(n, "twin,"+number(5001), "last,"+number(5002)), []string{"last"})

		again := n.run("id,phone\nL7,"+number(7)+"\ntwin,"+number(7), "campaign", "send-file", "sale", "-")
		contains(t, again.stderr, "Left out 1 row: 1 repeat")

		moved := serve(t)
		moved.hop("import", moved.file("account.jsonl", n.hop("export", "--account", "operator")))
		equal(t, addRows(moved, "twin,"+number(7), "twin,"+number(5001), "new,"+number(5003)), []string{"new"})

		// A number is forgotten with its person.
		indexBytes := func() (bytes int) {
			db := openReleaseDatabase(t, store)
			defer func() { must(t, db.Close()) }()
			must(t, db.QueryRow("SELECT COALESCE(sum(length(data)), 0) FROM people_index WHERE of_phones").Scan(&bytes))
			return bytes
		}
		for _, ref := range []string{"L7", "small", "call"} {
			before := indexBytes()
			n.hop("person", "erase", ref, "--yes")
			equal(t, indexBytes() < before, true)
		}
		equal(t, addFile(n, "heir,"+number(7), "twin,"+number(6)), []string{"heir"})
		equal(t, addRows(n, "second,"+number(5000), "third,"+number(5001)), []string{"second", "third"})
		n.hop("campaign", "delete", "sale", "--yes")
		equal(t, indexBytes(), 0)
	})
}

func TestThePhoneOfSomeoneWhoOptedOutGetsNoMessageUnderAnotherReference(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.hop("person", "opt-out", "stop")
		flags := []string{"--url", "shop.example/?c={id}", "--ref", "id", "--phone", "phone"}
		const file = "id,phone\nabove,+919876500001\n stop ,+91 98765 00001\nbelow,919876500001\nother,+919876500002\n"
		equal(t, columnOf(t, n.makeCampaign("sale", file, flags...), "id"), []string{"other"})
		equal(t, columnOf(t, n.makeCampaign("sale", file, flags...), "id"), []string{"other"})

		const added = "id,phone\nabove,+919876500003\nstop,+919876500003\nnew,+919876500004\n"
		equal(t, columnOf(t, n.makeCampaign("sale", added, "--append"), "id"), []string{"new"})

		call := []object{{"id": "above", "phone": "+919876500005"}, {"id": "stop", "phone": "+919876500005"}}
		equal(t, n.addRows("sale", call), []addedRow{{Status: 200, LeftOut: "repeat"}, {Status: 200, LeftOut: "opted out"}})

		equal(t, columnOf(t, n.makeCampaign("repeats", file, append(flags, "--allow-repeats")...), "id"), []string{"other"})
		equal(t, n.addRows("repeats", call), []addedRow{{Status: 200, LeftOut: "repeat"}, {Status: 200, LeftOut: "opted out"}})

		const shared = "id,phone\nother,+919876500002\nstop,+919876500002\nnew,+919876500004\n"
		equal(t, columnOf(t, n.resent("send-file", "sale", shared), "id"), []string{"new"})

		national := n.file("national.csv", "id,phone\nother,+919876500002\nstop,9876500001\n")
		out := n.run("", slices.Concat([]string{"campaign", "create", "national", national}, flags)...)
		contains(t, out.stderr, "no country code in 1 of the rows")
	})
}

func TestSendingAgainReachesThePhonesOfTheFirstSend(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		// With so few people and numbers, most rows share one or the other.
		random := rand.New(rand.NewPCG(1, 2))
		var file strings.Builder
		file.WriteString("id,phone\n")
		for range 600 {
			fmt.Fprintf(&file, "C%d,+9198765%05d\n", random.IntN(300), random.IntN(400))
		}
		for i := range 10 {
			n.hop("person", "opt-out", fmt.Sprint("C", i))
		}
		sent := n.makeCampaign("sale", file.String(), "--url", "shop.example/?c={id}", "--ref", "id", "--phone", "phone",
			"--holdout", "10%", "--message", "Hi {short_url}")
		equal(t, n.resent("send-file", "sale", file.String()), sent)

		stopped := map[string]bool{} // people, and every number that the file has for them
		for _, row := range sent[1:21] {
			n.hop("person", "opt-out", row[0])
			stopped[row[0]] = true
		}
		for _, row := range parseCSV(t, file.String()) {
			stopped[row[1]] = stopped[row[1]] || stopped[row[0]]
		}
		reminded := map[string]string{} // the phone for each link
		for _, row := range n.resent("remind", "sale", file.String(), "--message", "Hi {short_url}")[1:] {
			equal(t, stopped[row[0]] || stopped[row[1]], false)
			reminded[row[2]] = row[1]
		}
		equal(t, len(slices.Compact(slices.Sorted(maps.Values(reminded)))), len(reminded))
		for _, row := range sent[1:] {
			if !stopped[row[1]] { // The others may be reminded on a second number of their own.
				equal(t, reminded[row[2]], row[1])
			}
		}

		// Someone who has a new number gets their link there, unless it is another recipient's.
		first, second, third := sent[21], sent[22], sent[23]
		edited := fmt.Sprintf("id,phone\n%s,%s\n%s,+919876599999\n%s,+919876599999\n", first[0], second[1], second[0], third[0])
		equal(t, columnOf(t, n.resent("send-file", "sale", edited), "id"), []string{second[0]})
	})
}
