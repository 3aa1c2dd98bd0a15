package api

import (
	"context"
	"slices"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/fault"
	"hop/internal/jsonfast"
)

type addRecipientsInput struct {
	CampaignParams
	IdempotencyParam
	withBody[campaign.AddRequest]
}

// maxAddedValues bounds the values in all rows of a call. Decoded, each takes many times its bytes.
const maxAddedValues = 500_000

// decode counts the rows and their values before it spends memory on them.
func (in *addRecipientsInput) decode(data []byte) error {
	if len(data) > campaign.MaxAddedRows { // A shorter body cannot have too many of either.
		if err := checkAddedSize(data); err != nil {
			return err
		}
	}
	// The quicker decoder takes only what is plainly right. The other is more lenient, and words the errors.
	if jsonfast.UnmarshalKnown(data, &in.body) == nil && !slices.ContainsFunc(in.body.Rows, hasNameTwice) {
		return nil
	}
	in.body = campaign.AddRequest{}
	return in.withBody.decode(data)
}

// hasNameTwice reports whether two of a row's names differ only in letter case.
func hasNameTwice(row campaign.JSONRow) bool {
	seen := map[string]bool{}
	for name := range row {
		folded := fault.FoldName(name)
		if seen[folded] {
			return true
		}
		seen[folded] = true
	}
	return false
}

func checkAddedSize(data []byte) error {
	const listDepth, rowDepth = 2, 3
	var decoder jsonfast.BytesDecoder
	decoder.Reset(data)
	for tokens := 0; ; {
		if _, err := decoder.ReadToken(); err != nil {
			return nil // Decoding words any error.
		}
		if decoder.StackDepth() < listDepth {
			continue
		}
		if _, rows := decoder.StackIndex(listDepth); rows > campaign.MaxAddedRows {
			return fault.InvalidIn("rows", "rows must have from 1 to 10,000 recipients")
		}
		if decoder.StackDepth() >= rowDepth {
			tokens++
		}
		// A value comes with its name, and a row with its brace.
		if tokens > 2*maxAddedValues+campaign.MaxAddedRows {
			return fault.InvalidIn("rows", "the rows have more than 500,000 values in all: send fewer rows or columns")
		}
	}
}

func (a *API) campaignAdding(campaigns *campaign.Service) {
	addRoute(a, endpoint{
		route:   "POST /campaigns/{name}/recipients",
		id:      "addRecipients",
		summary: "Add up to 10,000 recipients, each with its own status; a repeat gets the same link",
		maxBody: maxBulkBody,
	}, func(ctx context.Context, caller account.Caller, in *addRecipientsInput) (*campaign.AddReply, error) {
		return campaigns.AddRecipients(ctx, caller, in.ref(), in.body, in.IdempotencyKey)
	})
}
