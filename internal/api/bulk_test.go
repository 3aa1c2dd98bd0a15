package api

import (
	"encoding/json"
	"reflect"
	"testing"

	"hop/internal/fault"
	"hop/internal/link"
)

func FuzzBulkReadsEachLinkAsASingleCallWould(f *testing.F) {
	f.Add(`{"links": [{"url": "a", "ttlDays": 3, "tags": ["x"]}, {"URL": "b"}, {"url": 5}, "text", {"startsAt": "2030-01-31T19:00:00Z"}]}`)
	f.Add(`{"links": [{} {}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		var in bulkInput
		if in.decode([]byte(body)) != nil {
			return
		}
		var whole struct{ Links []json.RawMessage }
		if err := json.Unmarshal([]byte(body), &whole); err != nil || len(whole.Links) != len(in.requests) {
			t.Fatalf("%q gives %d requests, not %d: %v", body, len(in.requests), len(whole.Links), err)
		}
		for i, text := range whole.Links {
			var want link.Request
			if want.Err = fault.DecodeJSON(text, &want); !reflect.DeepEqual(in.requests[i], want) {
				t.Fatalf("%s gives %+v, but alone %+v", text, in.requests[i], want)
			}
		}
	})
}
