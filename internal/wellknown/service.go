package wellknown

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"hop/internal/account"
	"hop/internal/change"
	"hop/internal/fault"
)

// The actions that are logged for files.
const (
	Set     change.Action = "file.set"
	Deleted change.Action = "file.delete"
)

// Key names a domain's file.
type Key struct {
	Domain int64
	Name   string
}

// Store keeps the files.
type Store interface {
	DomainFiles(ctx context.Context) (map[Key][]byte, error)
	// PutDomainFile saves a file, or removes it if content is nil.
	PutDomainFile(ctx context.Context, key Key, content []byte, c change.Change) error
}

// Service changes the files, and holds them all in memory for the public listener.
type Service struct {
	store     Store
	directory *account.Directory
	loading   sync.Mutex
	files     atomic.Pointer[map[Key][]byte]
}

// NewService loads the files.
func NewService(store Store, directory *account.Directory) (*Service, error) {
	s := &Service{store: store, directory: directory}
	return s, s.Apply(&change.Change{Action: change.Reset})
}

// Apply keeps the files current; subscribe it to the store's changes.
func (s *Service) Apply(c *change.Change) error {
	// A domain takes its files with it, and the next may get its id.
	if noun := c.Action.Noun(); noun != Set.Noun() && noun != "domain" && c.Action != change.Reset {
		return nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	files, err := s.store.DomainFiles(ctx)
	if err == nil {
		s.files.Store(&files)
	}
	return err
}

// Served returns what visitors get for a file, or nil. A nil Service has only the defaults.
func (s *Service) Served(key Key) (content []byte) {
	if s != nil {
		content = (*s.files.Load())[key]
	}
	if content == nil && key.Name == Robots {
		return defaultRobots
	}
	return content
}

func (s *Service) find(c account.Caller, host, name string) (*account.Domain, error) {
	if name != Robots && name != Apple && name != Android {
		return nil, fault.NotFound.Errorf("the files are %s, %s and %s, not %.40q", Robots, Apple, Android, name)
	}
	domain, err := s.directory.DomainFor(c, host)
	if err != nil {
		return nil, fault.NotFound.Errorf("%s", fault.From(err).Message)
	}
	return domain, nil
}

// Get returns a file of one of the caller's domains: the default one if host is empty.
func (s *Service) Get(c account.Caller, host, name string) ([]byte, error) {
	domain, err := s.find(c, host, name)
	if err != nil {
		return nil, err
	}
	if content := s.Served(Key{domain.ID, name}); content != nil {
		return content, nil
	}
	return nil, fault.NotFound.Errorf("%s has no %s", domain.Host, name)
}

// Put sets a file, or with nil content removes it. An app that a domain names
// is handed all of its links, so on a shared domain only the operator may.
func (s *Service) Put(ctx context.Context, c account.Caller, host, name string, content []byte) error {
	if err := c.Need(account.Owner); err != nil {
		return err
	}
	domain, err := s.find(c, host, name)
	if err != nil {
		return err
	}
	if domain.Account == 0 && c.Role != account.Operator {
		return fault.Forbidden.Errorf("%s is shared, so only the operator may change its files", domain.Host)
	}
	entry := change.Change{Actor: c.Name, Account: cmp.Or(domain.Account, account.OperatorID), Action: Deleted, Subject: domain.Host, Detail: name}
	if content != nil {
		entry.Action = Set
		if content, err = tidy(name, content); err != nil {
			return err
		}
	}
	return s.store.PutDomainFile(ctx, Key{domain.ID, name}, content, entry)
}
