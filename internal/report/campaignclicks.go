package report

import (
	"context"

	"hop/internal/click/rollup"
)

// CampaignClicks returns people's clicks for all time on a campaign that the
// caller has found through campaign.Service. It reads a row for each day,
// however many links were tapped, so a list can afford it for every campaign.
func (s *Service) CampaignClicks(ctx context.Context, id int64) (clicks int64, err error) {
	rows, err := rollup.OfCampaign(s.Store, id).Rows(ctx, rollup.DayPart, 0, rollup.Forever, rollup.WithSeries)
	for _, row := range rows {
		for _, slot := range row.Slots(nil) {
			clicks += slot.Clicks
		}
	}
	return clicks, err
}
