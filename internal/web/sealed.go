package web

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"time"
)

// sealedSessions is for a store with nowhere to keep sessions: the cookie is
// the session, encrypted. Signing out can only make the browser forget it.
type sealedSessions struct{ cipher cipher.AEAD }

// SealedSessions returns sessions that every node with the secret can read.
// Without a secret only this process can: under a known key, anyone could make one.
func SealedSessions(secret string) (Sessions, error) {
	block, err := aes.NewCipher(digest("seal", cmp.Or(secret, rand.Text())))
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return sealedSessions{aead}, err
}

func (s sealedSessions) Start(_ context.Context, session Session) (string, error) {
	data, err := json.Marshal(session)
	return base64.RawURLEncoding.EncodeToString(s.cipher.Seal(nil, nil, data, nil)), err
}

func (s sealedSessions) Find(_ context.Context, token string) (session Session, err error) {
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		data, err = s.cipher.Open(nil, nil, data, nil)
	}
	if err != nil || json.Unmarshal(data, &session) != nil || !time.Now().Before(session.Expires) {
		return Session{}, errSignedOut
	}
	return session, nil
}

func (sealedSessions) End(context.Context, string) error { return nil }

func (sealedSessions) Redeem(context.Context, string) (Session, error) {
	return Session{}, errSignedOut
}
