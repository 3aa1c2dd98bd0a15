package web

import (
	"testing"
	"time"
)

func TestSealedSessionsAreSharedOnlyUnderASecret(t *testing.T) {
	for secret, shared := range map[string]bool{"the operator's key": true, "": false} {
		here, err := SealedSessions(secret)
		if err != nil {
			t.Fatal(err)
		}
		elsewhere, _ := SealedSessions(secret)
		cookie, _ := here.Start(t.Context(), Session{Expires: time.Now().Add(time.Hour)})
		if _, err := here.Find(t.Context(), cookie); err != nil {
			t.Errorf("secret %q: its own session: %v", secret, err)
		}
		if _, err := elsewhere.Find(t.Context(), cookie); (err == nil) != shared {
			t.Errorf("secret %q: another process's session: %v", secret, err)
		}
	}
}
