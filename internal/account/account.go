// Package account owns who may use hop and under which names: accounts, their
// keys and roles, and short domains.
package account

import "time"

// The account and the domain that every installation starts with.
const (
	OperatorID      int64 = 1
	DefaultDomainID int64 = 1
)

// Account is a brand or team whose links are its own.
type Account struct {
	ID           int64
	Name         string
	Verified     bool
	Suspended    bool
	Destinations []string // registrable domains that its links may point to
	CreatedAt    time.Time
}

// Domain is a short domain, with its own codes and aliases.
type Domain struct {
	ID      int64
	Account int64  // its owner, or 0 if every account may use it
	Host    string // lower-case, without a port
	BaseURL string // what its short links start with, without the last slash
}

// ShortURL is the short link for a code on the domain.
func (d *Domain) ShortURL(code string) string { return d.BaseURL + "/" + code }
