package main

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

func init() {
	register(scenario{name: "passwords", run: passwordCrowd,
		about: "a link's password while another link has a crowd, and the right password after many visitors' typos"})
}

const rightPassword = "open sesame"

// enterPassword posts a password as a new visitor, and returns the status.
func (h *Hop) enterPassword(l Link, password string) int {
	return h.run.postAsVisitor(h.URL(l.Code), url.Values{"password": {password}})
}

// postAsVisitor sends a form from a new address, and returns the reply's status.
func (r *Run) postAsVisitor(to string, form url.Values) int {
	request, err := http.NewRequestWithContext(r.Ctx, http.MethodPost, to, strings.NewReader(form.Encode()))
	r.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("User-Agent", phoneAgent())
	request.Header.Set("X-Forwarded-For", visitorAddress().String())
	reply, err := transport.RoundTrip(request)
	r.Must(err)
	defer func() { _ = reply.Body.Close() }()
	_, err = io.Copy(io.Discard, reply.Body)
	r.Must(err)
	return reply.StatusCode
}

// passwordCrowd has one round, because each crowd keeps both cores busy for seconds.
func passwordCrowd(r *Run) {
	hop := r.StartHop(AnyCore)
	popular := hop.Shorten(1, object{"password": rightPassword})[0]
	// A new link for each bystander, since hop may remember a password that it has checked.
	var quiet []Link
	for range r.Size(60) + 10 {
		quiet = append(quiet, hop.Shorten(1, object{"password": rightPassword})...)
	}
	bystanders := 0
	bystander := func() {
		status := hop.enterPassword(quiet[bystanders%len(quiet)], rightPassword)
		bystanders++
		if status != http.StatusSeeOther {
			r.Fatalf("the right password of a quiet link got %d", status)
		}
	}
	var alone Samples
	for range 5 {
		alone = append(alone, Millis(bystander))
	}
	// crowd returns how many of the visitors did not get the wanted status.
	crowd := func(name string, visitors int, password func() string, want int) float64 {
		r.PassTurn()
		var others atomic.Int64
		stop := r.Meanwhile(200*time.Millisecond, bystander)
		r.Parallel(visitors, visitors, func(int) {
			if hop.enterPassword(popular, password()) != want {
				others.Add(1)
			}
		})
		r.Report(Figure{
			Name: "another link's password during " + name + ", slowest ms", Values: One(slices.Max(stop())),
			Against: "no crowd", Baseline: One(alone.Median()), Target: AtMost(alone.Median() + 200),
		})
		return float64(others.Load())
	}

	turnedAway := crowd("a crowd", r.Size(200), func() string { return rightPassword }, http.StatusSeeOther)
	r.Report(Figure{Name: "visitors of that crowd who were turned away", Values: One(turnedAway)})
	unchecked := crowd("typos", r.Size(250), newWord, http.StatusForbidden)
	r.Report(Figure{Name: "typos that were not answered 403", Values: One(unchecked)})

	var lockedOut float64
	for range 10 {
		if hop.enterPassword(popular, rightPassword) != http.StatusSeeOther {
			lockedOut++
		}
	}
	r.Report(Figure{Name: "of ten right passwords after the typos, refused", Values: One(lockedOut), Target: Exactly(0)})
}
