package web

import (
	"net/url"
	"strings"

	"hop/internal/account"
	"hop/internal/link"
)

func (d *Dashboard) accountRoutes() {
	d.route("GET /operator/accounts", func(v *visit) error { return showAccounts(v, v.blank("verified", "on")) })
	d.route("POST /operator/accounts", createAccount)
	d.route("GET /operator/accounts/{name}", func(v *visit) error { return showAccount(v, nil) })
	d.route("POST /operator/accounts/{name}", editAccount)
	d.route("POST /operator/accounts/{name}/suspend", suspendAccount)
}

func accountPath(name string) string { return "/operator/accounts/" + url.PathEscape(name) }

func showAccounts(v *visit, f *form) error {
	return v.show("accounts", f, pageOf(v, v.Links.Directory.Accounts(v.Caller), func(a *account.Account) string { return a.Name }))
}

func createAccount(v *visit) error {
	f := v.posted()
	a, err := v.Accounts.Create(v.r.Context(), v.Caller, account.Request{
		Name: f.text("name"), Terms: account.Terms{Destinations: f.words("destinations"), Verified: f.on("verified")},
	})
	if v.refuse(f, err) {
		return showAccounts(v, f)
	}
	return v.done("/settings/keys?account="+url.QueryEscape(a.Name), "Created %s. Now give it a key.", a.Name)
}

// showAccount shows the account as it is, except for what was posted.
func showAccount(v *visit, posted *form) error {
	a, err := v.Links.Directory.AccountNamed(v.Caller, v.r.PathValue("name"))
	if err != nil {
		return err
	}
	f := posted
	if posted == nil || posted.Has("suspended") {
		f = v.blank("destinations", strings.Join(a.Destinations, ", "))
		f.setOn("verified", a.Verified)
		f.setOn("unvetted", a.Unvetted)
		f.setNumber("rateLimit", a.RateLimit)
		f.setNumber("dailyQuota", a.DailyQuota)
		if posted != nil {
			f.Set("confirm", posted.Get("confirm"))
			f.problem = posted.problem
		}
	}
	return v.show("account", f, a)
}

func editAccount(v *visit) error {
	f := v.posted()
	return v.patchAccount(f, "Saved %s.", link.Patch{
		"destinations": f.words("destinations"), "verified": f.on("verified"), "unvetted": f.on("unvetted"),
		"rateLimit": f.number("rateLimit"), "dailyQuota": f.number("dailyQuota"),
	})
}

func suspendAccount(v *visit) error {
	f := v.posted()
	if !f.on("suspended") {
		return v.patchAccount(f, "The links of %s work again.", link.Patch{"suspended": false})
	}
	f.confirm(v.r.PathValue("name"))
	return v.patchAccount(f, "Suspended %s: all of its links are blocked.", link.Patch{"suspended": true})
}

func (v *visit) patchAccount(f *form, done string, patch link.Patch) error {
	name := v.r.PathValue("name")
	if !f.Failed() {
		if _, err := v.Accounts.Edit(v.r.Context(), v.Caller, name, patch); !v.refuse(f, err) {
			return v.done(accountPath(name), done, name)
		}
	}
	return showAccount(v, f)
}
