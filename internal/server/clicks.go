package server

import (
	"context"
	"errors"

	"hop/internal/click"
	"hop/internal/report"
	"hop/internal/visitor"
)

// PlaceSettings say how to tell where visitors are.
type PlaceSettings struct {
	GeoIP         string `group:"Places" name:"geoip" placeholder:"FILE" help:"A MaxMind-format city or country database; reloaded when replaced."`
	CountryHeader string `group:"Places" placeholder:"NAME" help:"Header in which a trusted CDN gives the country, such as CF-IPCountry."`
	CityHeader    string `group:"Places" placeholder:"NAME" help:"Header in which it gives the city, such as CF-IPCity."`
}

func (s *server) startPlaces(context.Context) (err error) {
	if s.CityHeader != "" && s.CountryHeader == "" {
		return errors.New("--city-header needs --country-header")
	}
	s.redirects.CountryHeader, s.redirects.CityHeader = s.CountryHeader, s.CityHeader
	if s.GeoIP == "" {
		return nil
	}
	if s.redirects.Locator, err = visitor.OpenLocator(s.GeoIP); err == nil {
		s.background(s.redirects.Locator.Watch)
	}
	return err
}

// startClicks counts into the SQL store. Without one, clicks go to Kafka or nowhere.
func (s *server) startClicks(context.Context) error {
	if s.kafka != nil {
		s.clickLog = s.kafka
	}
	var shared click.RecorderStore
	if s.sql != nil {
		store := s.sql.Clicks()
		if shared = store; s.clickLog == nil {
			s.clickLog = s.sql.ClickLog()
		}
		counter := &click.Counter{Log: s.clickLog, Store: store}
		s.alone("counter", counter.Run)
		s.reports = &report.Service{Store: store, Counter: counter, Links: s.links, Codec: s.sql.Codec, Located: s.GeoIP != "" || s.CountryHeader != ""}
		s.campaigns.Taps, s.links.Totals = s.reports.Taps, s.reports.Totals
	}
	if s.clickLog != nil {
		if s.bucket != nil {
			s.redirects.Clicks = click.NewSmallBuffer()
		} else {
			s.redirects.Clicks = click.NewBuffer()
		}
		s.background(click.NewRecorder(s.redirects.Clicks, s.clickLog, shared, s.redirects.Locator, s.metrics).Run)
	}
	s.sqlAPI.Reports(s.reports)
	s.sqlAPI.CampaignReports(s.campaigns, s.reports)
	return nil
}
