package server

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"hop/internal/account"
	"hop/internal/store/sqlstore"
)

const adminKeyVariable = "HOP_ADMIN_KEY"

// KeyFile is where the operator's first key is saved: beside a SQLite
// database, and otherwise in the working folder.
func (s *StoreSettings) KeyFile() string {
	name := s.Store + ".key"
	if strings.Contains(s.Store, "://") {
		name = "hop.db.key"
	}
	path, _ := filepath.Abs(name)
	return path
}

// KeyPointer is a file in which a server on this port, run by this user, notes
// the path of its key file, so that the CLI finds it from any folder.
func KeyPointer(port string) (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "hop", "port-"+port), err
}

func (s *server) ensureAdminKey(ctx context.Context) error {
	if os.Getenv(adminKeyVariable) != "" || s.worker || s.sql == nil && s.OIDCIssuer != "" {
		return nil
	}
	if s.sql == nil {
		return fmt.Errorf("this store keeps no keys: set %s, or --oidc-issuer", adminKeyVariable)
	}
	if _, err := s.issueAdminKey(ctx, s.sql, false); err != nil {
		return err
	}
	if _, err := os.Stat(s.KeyFile()); err == nil {
		s.keyFile = s.KeyFile()
		s.pointToKey()
	}
	return nil
}

// pointToKey is a convenience, so a home folder that cannot be written is no error.
func (s *server) pointToKey() {
	_, port, _ := net.SplitHostPort(s.private.Addr().String())
	pointer, err := KeyPointer(port)
	if err == nil && os.MkdirAll(filepath.Dir(pointer), 0o700) == nil && os.WriteFile(pointer, []byte(s.keyFile), 0o600) == nil {
		s.onStop(func() error {
			_ = os.Remove(pointer)
			return nil
		})
	}
}

// issueAdminKey saves the secret before the store takes its hash, so that no
// crash leaves a key that nobody has.
func (s *StoreSettings) issueAdminKey(ctx context.Context, store *sqlstore.Store, replace bool) (secret string, err error) {
	err = store.SetAdminKey(ctx, replace, func() (account.KeyHash, error) {
		secret = account.NewSecret()
		_ = os.Remove(s.KeyFile()) // or the new file would take over its permissions
		if err := maybe.WriteFile(s.KeyFile(), []byte(secret+"\n"), 0o600); err != nil {
			return account.KeyHash{}, fmt.Errorf("saving the operator's key (or set %s): %w", adminKeyVariable, err)
		}
		return account.HashKey(secret), nil
	})
	return secret, err
}

// RecoverKey replaces the operator's first key. Running servers follow within a second.
func RecoverKey(ctx context.Context, settings *StoreSettings) (secret string, err error) {
	if _, err := os.Stat(settings.Store); err != nil && !sqlstore.IsPostgres(settings.Store) {
		return "", fmt.Errorf("there is no database at %s: name it with --store", settings.describeStore())
	}
	store, err := sqlstore.Open(ctx, settings.Store, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = store.Close() }()
	return settings.issueAdminKey(ctx, store, true)
}
