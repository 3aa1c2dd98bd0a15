package web

import (
	"slices"

	"hop/internal/link"
	"hop/internal/webhook"
)

const webhooksPath = "/settings/webhooks"

func (d *Dashboard) webhookRoutes() {
	const one = webhooksPath + "/{id}"
	d.route("GET "+webhooksPath, func(v *visit) error { return showWebhooks(v, nil, "") })
	d.route("POST "+webhooksPath, createWebhook)
	d.route("GET "+one, func(v *visit) error { return showWebhook(v, nil, nil) })
	d.route("POST "+one, func(v *visit) error {
		f := v.posted()
		_, err := v.Webhooks.Edit(v.r.Context(), v.Caller, v.r.PathValue("id"), link.Patch{"url": f.text("url"), "paused": f.on("paused")})
		if v.refuse(f, err) {
			return showWebhook(v, f, nil)
		}
		return v.done(webhooksPath, "Saved the webhook.")
	})
	d.route("POST "+one+"/test", func(v *visit) error {
		trial, err := v.Webhooks.Test(v.r.Context(), v.Caller, v.r.PathValue("id"))
		if err != nil {
			return err
		}
		return showWebhook(v, nil, &trial)
	})
	d.route("POST "+one+"/delete", func(v *visit) error {
		if err := v.Webhooks.Delete(v.r.Context(), v.Caller, v.r.PathValue("id")); err != nil {
			return err
		}
		return v.done(webhooksPath, "Deleted the webhook.")
	})
}

func showWebhooks(v *visit, f *form, secret string) error {
	hooks, err := v.Webhooks.List(v.r.Context(), v.Caller)
	if err != nil {
		return err
	}
	if f == nil {
		f = v.blank()
		f.Values["events"] = []string{string(webhook.Clicks), string(webhook.Links)}
	}
	return v.show("webhooks", f, struct {
		listing[webhook.View]
		Secret string
	}{pageOf(v, hooks, func(w webhook.View) string { return w.URL }), secret})
}

func createWebhook(v *visit) error {
	f := v.posted()
	request := webhook.Request{URL: f.text("url")}
	for _, topic := range f.Values["events"] {
		request.Events = append(request.Events, webhook.Topic(topic))
	}
	if request.Events == nil {
		f.misread("events", "choose at least one kind of event")
	} else if made, err := v.Webhooks.Create(v.r.Context(), v.Caller, request); !v.refuse(f, err) {
		return showWebhooks(v, nil, made.Secret)
	}
	return showWebhooks(v, f, "")
}

func showWebhook(v *visit, f *form, trial *webhook.Trial) error {
	hooks, err := v.Webhooks.List(v.r.Context(), v.Caller)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hooks, func(w webhook.View) bool { return w.ID == v.r.PathValue("id") })
	if i < 0 {
		return errNoPage
	}
	if f == nil {
		f = v.blank("url", hooks[i].URL)
		f.setOn("paused", hooks[i].Paused)
	}
	return v.show("webhook", f, struct {
		webhook.View
		Trial *webhook.Trial
	}{hooks[i], trial})
}
