package web

import (
	"slices"
	"strings"

	"hop/internal/fault"
	"hop/internal/link"
)

// maxChosen bounds the links of one action. A page offers fewer.
const maxChosen = 100

// bulkAction is what can be done to one link or many.
type bulkAction struct {
	done  string
	apply func(v *visit, f *form, l *link.Link, ref link.Ref) error
}

var bulkActions = map[string]bulkAction{
	"block": {"Blocked", func(v *visit, f *form, _ *link.Link, ref link.Ref) error {
		return v.patchLink(ref, link.Patch{"blocked": true, "blockReason": f.text("blockReason")})
	}},
	"unblock": {"Unblocked", func(v *visit, _ *form, _ *link.Link, ref link.Ref) error {
		return v.patchLink(ref, link.Patch{"blocked": false})
	}},
	"delete": {"Deleted", func(v *visit, _ *form, _ *link.Link, ref link.Ref) error {
		return v.Links.Delete(v.r.Context(), v.Caller, ref)
	}},
	"edit": {"Saved", func(v *visit, f *form, l *link.Link, ref link.Ref) error {
		patch := f.sharedPatch(l)
		if f.problem != nil {
			return f.problem
		}
		return v.patchLink(ref, patch)
	}},
}

func (v *visit) patchLink(ref link.Ref, patch link.Patch) error {
	url, _ := patch["url"].(string)
	if err := link.CheckTyped(url); err != nil {
		return err
	}
	_, err := v.Links.Edit(v.r.Context(), v.Caller, ref, patch)
	return err
}

// sharedPatch is what a form for many links changes in one of them.
func (f *form) sharedPatch(l *link.Link) link.Patch {
	patch := link.Patch{}
	if f.text("url") != "" {
		patch["url"] = f.Get("url")
	}
	if f.on("neverExpires") {
		patch["expiresAt"] = nil
	} else if f.on("expiresAt") {
		patch["expiresAt"] = f.time("expiresAt")
	}
	if added, removed := f.list("tags"), (link.Options{Tags: f.list("untags")}); added != nil || removed.Tags != nil {
		patch["tags"] = slices.DeleteFunc(slices.Concat(l.Tags, added), removed.HasTag)
	}
	return patch
}

// chosenRef reads a link's host and code, as shownLink.Ref writes them.
func chosenRef(text string) link.Ref {
	host, code, _ := strings.Cut(text, "/")
	return link.Ref{Domain: host, Code: code}
}

// confirmLinks asks before an action, or shows those links on which it failed.
func confirmLinks(v *visit, f *form) error {
	if _, known := bulkActions[f.Get("action")]; !known || len(f.Values["link"]) > maxChosen {
		return fault.Invalid.Errorf("choose up to %d links, and what to do with them", maxChosen)
	}
	var chosen []shownLink
	for _, text := range f.Values["link"] {
		l, err := v.Links.Get(v.r.Context(), v.Caller, chosenRef(text))
		if fault.Is(err, fault.NotFound) {
			continue
		} else if err != nil {
			return err
		}
		chosen = append(chosen, v.showLink(l))
	}
	if chosen == nil {
		return v.done(ownPath(f.Get("back")), "Tick one or more links first.")
	}
	if len(chosen) == 1 && f.Get("action") == "edit" && !f.Failed() {
		return v.redirect(chosen[0].Path() + "/edit")
	}
	return v.show("links-confirm", f, struct {
		Links []shownLink
		Back  string
	}{chosen, ownPath(f.Get("back"))})
}

// changeLinks goes on past a link that refuses, so that one does not keep the rest from being blocked.
func changeLinks(v *visit) error {
	f := v.posted()
	action, known := bulkActions[f.Get("action")]
	chosen := f.Values["link"]
	if !known || len(chosen) > maxChosen {
		return confirmLinks(v, f)
	}
	var failed []string
	var failure error
	for _, text := range chosen {
		ref := chosenRef(text)
		l, err := v.Links.Get(v.r.Context(), v.Caller, ref)
		if err == nil {
			err = action.apply(v, f, l, ref)
		}
		if err != nil && !fault.Is(err, fault.NotFound) {
			failed, failure = append(failed, text), err
		} else if err != nil && len(chosen) == 1 {
			return err
		}
	}
	if v.refuse(f, failure) {
		f.Values["link"] = failed
		f.setNumber("succeeded", int64(len(chosen)-len(failed)))
		return confirmLinks(v, f)
	}
	return v.done(ownPath(f.Get("back")), "%s %s.", action.done, counted(len(chosen), "link"))
}
