package web

import (
	"slices"
	"strconv"
	"strings"

	"hop/internal/destination"
	"hop/internal/link"
)

func (f *form) options() link.Options {
	return link.Options{Title: f.text("title"), Tags: f.list("tags"), Redirect: int(f.number("redirect")), EdgeTTL: int(f.number("edgeTtl"))}
}

func (f *form) terms() link.Terms {
	return link.Terms{
		StartsAt: f.time("startsAt"), FallbackURL: f.text("fallbackUrl"), MaxClicks: f.number("maxClicks"),
		ForwardQuery: f.on("forwardQuery"), Rules: f.rules(),
	}
}

func (f *form) utm() destination.UTM {
	return destination.UTM{
		Source: f.text("utmSource"), Medium: f.text("utmMedium"), Campaign: f.text("utmCampaign"),
		Term: f.text("utmTerm"), Content: f.text("utmContent"),
	}
}

func (f *form) linkRequest() link.Request {
	r := link.Request{
		URL: f.Get("url"), Alias: f.text("alias"), Domain: f.text("domain"), Private: f.on("private"), Reuse: f.on("reuse"),
		Options: f.options(), Terms: f.terms(), Password: f.Get("password"), UTM: f.utm(),
	}
	if at := f.time("expiresAt"); !at.IsZero() {
		r.ExpiresAt = &at
	}
	return r
}

// linkForm is a form filled in with a link as it is.
func (v *visit) linkForm(l *link.Link) *form {
	terms := l.Terms.Value()
	f := v.blank("url", l.URL, "title", l.Title, "tags", strings.Join(l.Tags, ", "), "fallbackUrl", terms.FallbackURL,
		"version", strconv.Itoa(int(l.Version)))
	f.setNumber("redirect", int64(l.Redirect))
	f.setNumber("edgeTtl", int64(l.EdgeTTL))
	f.setNumber("maxClicks", terms.MaxClicks)
	f.setTime("expiresAt", l.ExpiresAt)
	f.setTime("startsAt", terms.StartsAt)
	f.setOn("forwardQuery", terms.ForwardQuery)
	f.setRules(terms.Rules)
	return f
}

// linkPatch holds only what differs from the form as it was shown, since a
// form cannot hold every value exactly: seconds, or a comma within a tag.
func (f *form) linkPatch(shown *form) link.Patch {
	r := f.linkRequest()
	patch := link.Patch{}
	for name, value := range (link.Patch{
		"url": r.URL, "title": r.Title, "tags": r.Tags, "redirect": r.Redirect, "edgeTtl": r.EdgeTTL, "expiresAt": r.ExpiresAt,
		"startsAt": r.StartsAt, "fallbackUrl": r.FallbackURL, "maxClicks": r.MaxClicks, "forwardQuery": r.ForwardQuery,
	}) {
		if f.text(name) != shown.text(name) {
			patch[name] = value
		}
	}
	if !slices.Equal(f.ruleTexts(), shown.ruleTexts()) {
		patch["rules"] = r.Rules
	}
	if r.Password != "" {
		patch["password"] = r.Password
	} else if f.on("noPassword") {
		patch["password"] = nil
	}
	return patch
}
