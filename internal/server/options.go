package server

import (
	"context"

	"hop/internal/password"
	"hop/internal/wellknown"
)

// startOptions adds what links with terms need, QR codes, and the domains' files.
func (s *server) startOptions(context.Context) (err error) {
	s.redirects.Passwords = password.NewGuard(s.limitRedis())
	if s.sql != nil {
		s.redirects.Meter = s.sql
		if s.redirects.Files, err = wellknown.NewService(s.sql, s.directory); err != nil {
			return err
		}
		s.feed.Subscribe(s.redirects.Files.Apply)
	}
	s.api.QR(s.links)
	s.sqlAPI.WellKnown(s.redirects.Files)
	return nil
}
