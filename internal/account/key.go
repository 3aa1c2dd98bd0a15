package account

import (
	"crypto/rand"
	"crypto/sha256"
	"time"
)

// AdminKeyName names the operator's first key, which recovery replaces.
const AdminKeyName = "admin"

// Key is an API key as it is stored: without its secret.
type Key struct {
	ID        int64
	Account   int64
	Name      string
	Role      Role
	Hash      KeyHash
	CreatedAt time.Time
}

// KeyHash is the digest of a key's secret. Secrets are random, so a fast hash
// is enough.
type KeyHash [sha256.Size]byte

// HashKey digests a secret.
func HashKey(secret string) KeyHash { return sha256.Sum256([]byte(secret)) }

// NewSecret makes the secret of a new key.
func NewSecret() string { return "hop_" + rand.Text() }
