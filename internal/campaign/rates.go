package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/job"
	"hop/internal/table"
)

// The ways to split a campaign's recipients, besides its segments.
const (
	ByVariant = "variant"
	ByLink    = "link"
)

// mainLinkName is what reports call the link that every recipient has.
const mainLinkName = "main"

// RatesQuery asks for a campaign's tap rates.
type RatesQuery struct {
	Period
	By string `query:"by" doc:"variant, link or one of the campaign's segments; all of them if absent."`
}

// Rates says what share of the recipients who were sent a link tapped it. Someone with several rows counts for each.
type Rates struct {
	Campaign   string    `json:"campaign"`
	From       time.Time `json:"from,omitzero" doc:"The start of the period that every figure covers."`
	To         time.Time `json:"to,omitzero" doc:"Its end, which is left out."`
	Incomplete bool      `json:"incomplete,omitempty" doc:"Taps may be missing: stored ones are damaged or being recounted."`
	Reach
	HeldOut  int64     `json:"heldOut" doc:"People who got no link. They are in no other figure."`
	Splits   []Split   `json:"splits"`
	FirstTap FirstTaps `json:"firstTap"`
}

// Reach is how many people were sent a link, and how many of them tapped.
type Reach struct {
	People int64 `json:"people"`
	Tapped int64 `json:"tapped"`
}

// Split divides the recipients by their variant, by one segment, or by the link that they tapped.
type Split struct {
	By     string       `json:"by"`
	Groups []SplitGroup `json:"groups"`
}

// SplitGroup is the recipients with one variant or value.
type SplitGroup struct {
	Name string `json:"name"`
	Reach
}

// Rates reports a campaign's tap rates.
func (s *Service) Rates(ctx context.Context, caller account.Caller, ref Ref, q RatesQuery) (*Rates, error) {
	c, err := s.Find(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	if c.Purged {
		return nil, errPurged(c)
	}
	wanted, err := wantedSplits(c, q.By)
	if err != nil {
		return nil, err
	}
	taps, err := s.tapsIn(ctx, c, q.Period)
	if err != nil {
		return nil, err
	}
	rates := &Rates{Campaign: c.Name, From: taps.From, To: taps.To, Incomplete: taps.Incomplete, HeldOut: c.HeldOut}

	var tapped []uint64
	var delays []time.Duration
	byLink := make([]int64, c.LinksPerRecipient())
	sent := c.SendTime()
	err = taps.EachRecipient(&c.Campaign, func(r RecipientTaps) error {
		tapped = append(tapped, r.ID)
		delays = append(delays, r.First.Sub(sent))
		for number := range byLink {
			byLink[number] += int64(r.Links >> number & 1)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the campaign's taps: %w", err)
	}
	rates.Reach = Reach{People: c.Links, Tapped: int64(len(tapped))}
	rates.FirstTap = summarizeDelays(sent, delays)

	rates.Splits, err = s.splitRoster(ctx, c, wanted, tapped)
	if err != nil {
		return nil, err
	}
	if wanted.links {
		rates.Splits = append(rates.Splits, splitByLink(c, byLink))
	}
	return rates, nil
}

// splitChoice says which splits a report has.
type splitChoice struct {
	variants, links bool
	segments        []int // places in Setup.Segments
}

// wantedSplits reads RatesQuery.By. A segment's name comes first, since it may be "variant" too.
func wantedSplits(c *Campaign, by string) (splitChoice, error) {
	all := splitChoice{variants: len(c.Setup.Variants) > 0, links: len(splitByLink(c, nil).Groups) > 1}
	names := slices.Clone(c.Setup.Segments)
	for i, name := range c.Setup.Segments {
		if by != "" && table.SameName(name, by) {
			return splitChoice{segments: []int{i}}, nil
		}
		all.segments = append(all.segments, i)
	}
	if all.variants {
		names = append(names, ByVariant)
	}
	if all.links {
		names = append(names, ByLink)
	}
	switch {
	case by == "":
		return all, nil
	case all.variants && table.SameName(by, ByVariant):
		return splitChoice{variants: true}, nil
	case all.links && table.SameName(by, ByLink):
		return splitChoice{links: true}, nil
	case len(names) == 0:
		return all, fault.InvalidIn("by", "the campaign has no variants, segments or further links to split by")
	}
	return all, fault.InvalidIn("by", "the campaign cannot be split by %.60q: choose among %s", by, strings.Join(names, ", "))
}

// splitByLink names the counts of those who tapped each link, which are by link.Campaign.LinkNumber.
func splitByLink(c *Campaign, tapped []int64) Split {
	split := Split{By: ByLink}
	add := func(number int, name string) {
		group := SplitGroup{Name: name, Reach: Reach{People: c.Links}}
		if tapped != nil {
			group.Tapped = tapped[number]
		}
		split.Groups = append(split.Groups, group)
	}
	add(0, mainLinkName)
	for i, further := range c.FurtherLinks {
		if !further.IsOptOut() {
			add(i+1, further.Name)
		}
	}
	return split
}

// splitRoster counts the recipients, and those of them with the ids in tapped, by variant and by segment.
func (s *Service) splitRoster(ctx context.Context, c *Campaign, wanted splitChoice, tapped []uint64) ([]Split, error) {
	if !wanted.variants && len(wanted.segments) == 0 {
		return nil, nil
	}
	counts := newRosterCounts(c, wanted.segments, tapped)
	if err := s.Store.EachRosterBlock(ctx, c.ID, counts.add); err != nil {
		return nil, fmt.Errorf("reading the recipients' groups and segments: %w", err)
	}
	// Read after the roster, so that it has every value that the roster uses.
	values, err := s.Store.SegmentValues(ctx, c.ID)
	if err != nil {
		return nil, fmt.Errorf("reading the segments' values: %w", err)
	}
	var splits []Split
	if wanted.variants {
		split := Split{By: ByVariant}
		for i, variant := range c.Setup.Variants {
			split.Groups = append(split.Groups, SplitGroup{Name: variant.Name, Reach: counts.byGroup[i]})
		}
		splits = append(splits, split)
	}
	for i, segment := range wanted.segments {
		split := Split{By: c.Setup.Segments[segment]}
		if segment < len(values) {
			split.Groups = namedGroups(values[segment], counts.bySegment[i][:])
		}
		splits = append(splits, split)
	}
	return splits, nil
}

// namedGroups returns a group for each value that someone has, the largest first.
func namedGroups(values []string, counts []Reach) []SplitGroup {
	var groups []SplitGroup
	for code, value := range values {
		if counts[code].People > 0 {
			groups = append(groups, SplitGroup{Name: value, Reach: counts[code]})
		}
	}
	slices.SortFunc(groups, func(a, b SplitGroup) int {
		return cmp.Or(cmp.Compare(b.People, a.People), cmp.Compare(a.Name, b.Name))
	})
	return groups
}

// segmentCodes is more than the codes that a segment can have.
const segmentCodes = 1024

// rosterCounts sums a roster, a block at a time.
type rosterCounts struct {
	campaign *Campaign
	segments []int
	tapped   []uint64 // the ids that no block has reached yet

	byGroup   [int(Holdout) + 1]Reach
	bySegment [][segmentCodes]Reach // for each of segments
}

func newRosterCounts(c *Campaign, segments []int, tapped []uint64) *rosterCounts {
	bySegment := make([][segmentCodes]Reach, len(segments))
	return &rosterCounts{campaign: c, segments: segments, tapped: tapped, bySegment: bySegment}
}

func (r *rosterCounts) add(block *RosterBlock) error {
	roster, err := block.Decode()
	if err != nil {
		return err
	}
	if len(roster.Segments) != len(r.campaign.Setup.Segments) {
		return job.DamagedError("campaign", fmt.Sprint("campaign ", r.campaign.ID), errors.New("its roster has other segments"))
	}
	for _, group := range roster.Groups {
		r.byGroup[group].People++
	}
	for i, segment := range r.segments {
		counts := &r.bySegment[i]
		for row, code := range roster.Segments[segment] {
			if roster.Groups[row] != Holdout {
				counts[code%segmentCodes].People++
			}
		}
	}
	step := r.campaign.IDsPerRecipient()
	end := block.First + step*uint64(len(roster.Groups))
	for ; len(r.tapped) > 0 && r.tapped[0] < end; r.tapped = r.tapped[1:] {
		if r.tapped[0] < block.First {
			continue
		}
		row := (r.tapped[0] - block.First) / step
		r.byGroup[roster.Groups[row]].Tapped++
		for i, segment := range r.segments {
			r.bySegment[i][roster.Segments[segment][row]%segmentCodes].Tapped++
		}
	}
	return nil
}
