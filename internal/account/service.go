package account

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"hop/internal/change"
	"hop/internal/fault"
)

// Service is the one way in which accounts, keys and domains are changed.
type Service struct {
	Directory *Directory
	Store     Store
	// CheckPage returns the exact form of a URL that the account may link to.
	CheckPage func(ctx context.Context, account int64, url string) (string, error)
}

// Store keeps accounts, keys, domains and the audit log.
type Store interface {
	LoadDirectory(context.Context) (Records, error)
	// Amend gives decide the records as they are, alone among all writes, and
	// saves what it returns. Dropping a domain that has links fails with Conflict.
	Amend(ctx context.Context, decide func(Records) (Amendment, error)) error
	// SaveKeyUses moves keys' times of last use forward.
	SaveKeyUses(context.Context, map[KeyHash]time.Time) error
	// Audit returns up to limit changes, newest first, of an account or, for 0,
	// of all. Each comes with the cursor for those after it; a bad one is Invalid.
	Audit(ctx context.Context, account int64, cursor string, limit int) ([]change.Change, []string, error)
}

// Amendment is one record to save, or with Drop to remove, and its entry in
// the log. A record with no ID is new. With no record, nothing is logged.
type Amendment struct {
	Account *Account
	Domain  *Domain
	Key     *Key
	Drop    bool
	Change  change.Change
}

// Patch changes some fields of a struct, by their JSON names.
type Patch interface{ Apply(v any) error }

func (r Records) account(c Caller, name string) (*Account, error) {
	i := slices.IndexFunc(r.Accounts, func(a Account) bool { return strings.EqualFold(a.Name, name) && c.Sees(a.ID) })
	if i < 0 {
		return nil, errNoAccount(name)
	}
	return &r.Accounts[i], nil
}

func errNoAccount(name string) error { return fault.NotFound.Errorf("there is no account %.64q", name) }

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// difference lists, for the audit log, the JSON fields that differ and their new values.
func difference(before, after any) string {
	var fields [2]map[string]json.RawMessage
	for i, v := range []any{before, after} {
		text, _ := json.Marshal(v) // plain structs, which cannot fail
		_ = json.Unmarshal(text, &fields[i])
	}
	var parts []string
	for name, value := range fields[1] {
		if string(value) != string(fields[0][name]) {
			parts = append(parts, name+"="+string(value))
		}
	}
	for name := range fields[0] {
		if fields[1][name] == nil {
			parts = append(parts, name+"=null")
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
