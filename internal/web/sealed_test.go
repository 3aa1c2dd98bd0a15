package web

import (
	"testing"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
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

func TestSealedSessions(t *testing.T) {
	seal := func(secret string) Sessions {
		sessions, err := SealedSessions(secret)
		if err != nil {
			t.Fatal(err)
		}
		return sessions
	}
	start := func(s Session) string {
		token, err := seal("ours").Start(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	want := account.HashKey("key")
	token := start(keySession(want))
	if got, err := seal("ours").Find(t.Context(), token); err != nil || account.KeyHash(got.Key) != want {
		t.Fatalf("another node found %v, %v", got, err)
	}
	for name, try := range map[string][2]string{
		"another secret": {"theirs", token}, "cut short": {"ours", token[:len(token)-2]}, "empty": {"ours", ""},
		"expired": {"ours", start(Session{Expires: time.Now()})},
	} {
		if _, err := seal(try[0]).Find(t.Context(), try[1]); !fault.Is(err, fault.Unauthorized) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
