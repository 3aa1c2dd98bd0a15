package server

import (
	"context"

	"hop/internal/click"
	"hop/internal/webhook"
)

// WebhookSettings say where webhooks may be sent.
type WebhookSettings struct {
	AllowPrivateWebhooks bool `group:"Destinations" help:"Let webhooks be sent to loopback, private and internal addresses."`
}

func (s *server) startWebhooks(context.Context) error {
	if s.sql != nil {
		s.webhooks = webhook.NewService(s.sql, s.directory, map[webhook.Topic]webhook.Stream{
			webhook.Links:  webhook.ChangeStream{Log: s.sql, Links: s.links},
			webhook.Clicks: webhook.ClickStream{Feed: click.NewFeed(s.clickLog, s.sql.Clicks()), Links: s.redirects.Links, Directory: s.directory},
		}, s.AllowPrivateWebhooks, s.metrics)
		s.alone("webhooks", s.webhooks.Run)
	}
	s.sqlAPI.Webhooks(s.webhooks)
	return nil
}
