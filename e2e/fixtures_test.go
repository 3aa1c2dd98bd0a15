package e2e

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"
)

// newKey makes a key, and its account if that is new: a verified one that may
// link to shop.example and example.com.
func (n *node) newKey(account, role string) *response {
	n.t.Helper()
	n.api("POST", "/accounts", object{"name": account, "verified": true, "destinations": []string{"shop.example", "example.com"}})
	return n.api("POST", "/accounts/"+account+"/keys", object{"role": role}).is(201)
}

// member returns the node as the holder of a newKey.
func (n *node) member(account, role string) *node {
	n.t.Helper()
	return n.as(n.newKey(account, role).text("key"))
}

// account returns the node as an owner of the account.
func (n *node) account(name string) *node {
	n.t.Helper()
	return n.member(name, "owner")
}

// expiring is api with an expiresAt just ahead: as near as a busy machine lets
// it be without having passed when the call arrives.
func (n *node) expiring(method, path string, fields object) *response {
	n.t.Helper()
	for ahead := 200 * time.Millisecond; ; ahead *= 2 {
		fields["expiresAt"] = time.Now().Add(ahead)
		if r := n.api(method, path, fields); !strings.Contains(r.body, "in the past") || ahead > time.Minute {
			return r
		}
	}
}

// createExpiring is create for a link that is about to expire.
func (n *node) createExpiring(fields object) string {
	n.t.Helper()
	return n.expiring("POST", "/links", fields).is(201).text("code")
}

// comesTo waits until a tap on each path gets the status.
func (n *node) comesTo(status int, paths ...string) {
	n.t.Helper()
	for _, path := range paths {
		becomes(n.t, status, func() int { return n.tap(path).status })
	}
}

// clicks is the number of people that a link's report shows.
func (n *node) clicks(code string) string {
	n.t.Helper()
	return n.api("GET", "/links/"+code+"/stats", nil).is(200).text("clicks")
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return rows
}

// makeCampaign runs `campaign create` on the content and returns the output's rows, header first.
func (n *node) makeCampaign(name, content string, flags ...string) [][]string {
	n.t.Helper()
	return parseCSV(n.t, n.hop(append([]string{"campaign", "create", name, n.file(name+".csv", content)}, flags...)...))
}

// campaignPaths is makeCampaign for a file of one column, and returns each link's path.
func (n *node) campaignPaths(name, content string, flags ...string) (paths []string) {
	n.t.Helper()
	for _, row := range n.makeCampaign(name, content, flags...)[1:] {
		paths = append(paths, n.pathOf(row[1]))
	}
	return paths
}

// pathOf returns the code, with any prefix, of a short link of the node.
func (n *node) pathOf(shortURL string) string { return strings.TrimPrefix(shortURL, n.public+"/") }
