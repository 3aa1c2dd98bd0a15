package link

import (
	"context"
	"net/netip"
	"net/url"
	"strings"

	"hop/internal/account"
	"hop/internal/fault"
)

// Ref names a link as people do.
type Ref struct {
	Domain string // its short domain's host, or empty for the default one
	Code   string
}

// ParseRef reads a code or a short URL.
func ParseRef(text string) Ref {
	text = strings.TrimSpace(text)
	address := text
	if startsWithHost(text) && !strings.Contains(text, "://") {
		address = "https://" + text
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return Ref{Domain: u.Host, Code: strings.TrimLeft(u.Path, "/")}
	}
	return Ref{Code: strings.TrimPrefix(text, "/")}
}

// startsWithHost tells go.example.com/menu and 10.0.0.1/menu from an alias such as v1.2/notes.
func startsWithHost(text string) bool {
	first, _, hasPath := strings.Cut(text, "/")
	if !hasPath || !strings.ContainsAny(first, ".:") {
		return false
	}
	lastLabel := first[strings.LastIndexByte(first, '.')+1:]
	_, err := netip.ParseAddr(first)
	return err == nil || strings.Contains(first, ":") || lastLabel == "" || lastLabel[0] > '9'
}

// ByID finds a link for hop's own use, whoever owns it and even if it is deleted. The match has no Path.
func (s *Service) ByID(ctx context.Context, id uint64) (Match, error) {
	return s.resolver().ByID(ctx, id)
}

// Get is Find, for showing.
func (s *Service) Get(ctx context.Context, c account.Caller, ref Ref) (*Link, error) {
	m, err := s.Find(ctx, c, ref)
	if err != nil {
		return nil, err
	}
	return m.Effective(), nil
}

// Find returns a link that the caller may see, or fails with NotFound.
//
// A code without a domain is looked for on the caller's default domain, and on
// the server's if that is another. Find fails with Conflict if both have it.
// A generated code is unique, so it is found on any other domain too.
func (s *Service) Find(ctx context.Context, c account.Caller, ref Ref) (Match, error) {
	m, err := s.findEvenDeleted(ctx, c, ref)
	if err == nil && m.Deleted() {
		return Match{}, fault.NotFound.Errorf("the link %q was deleted", ref.Code)
	}
	return m, err
}

// FindPasted is Find for a search, whose link may have come with the punctuation of a sentence.
// A change must use Find, since the code that is left might be another link's.
func (s *Service) FindPasted(ctx context.Context, c account.Caller, ref Ref) (Match, error) {
	m, err := s.Find(ctx, c, ref)
	for _, trim := range trimmings {
		shorter := Ref{Domain: ref.Domain, Code: trim(ref.Code)}
		if fault.Is(err, fault.NotFound) && shorter != ref && shorter.Code != "" {
			m, err = s.Find(ctx, c, shorter)
		}
	}
	return m, err
}

func (s *Service) findEvenDeleted(ctx context.Context, c account.Caller, ref Ref) (Match, error) {
	domain, err := s.directory.DomainFor(c, ref.Domain)
	if err != nil {
		return Match{}, fault.NotFound.Errorf("%s", fault.From(err).Message)
	}
	ref.Code = domain.TrimFolder(ref.Code)
	m, err := s.findOn(ctx, c, domain.ID, ref.Code)
	if err != nil {
		return Match{}, err
	}
	if ref.Domain == "" && domain.ID != account.DefaultDomainID {
		shared, err := s.findOn(ctx, c, account.DefaultDomainID, ref.Code)
		switch {
		case err != nil:
			return Match{}, err
		case !m.Found():
			m = shared
		case shared.Found():
			// A deleted link counts too, or a repeated delete would remove the other one.
			return Match{}, fault.Conflict.Errorf(
				"%.100q is a code of yours on both %s and %s: name the short domain too",
				ref.Code, domain.Host, s.directory.Domain(account.DefaultDomainID).Host)
		}
	}
	if ref.Domain == "" && !m.Found() {
		m, err = s.findGenerated(ctx, c, ref.Code)
	}
	switch {
	case err != nil:
		return Match{}, err
	case !m.Found():
		return Match{}, fault.NotFound.Errorf("there is no link %.100q", ref.Code)
	}
	return m, nil
}

// findOn returns an empty match unless the domain has the code and the caller may see its link.
func (s *Service) findOn(ctx context.Context, c account.Caller, domain int64, code string) (Match, error) {
	m, err := s.resolver().Exact(ctx, domain, code)
	// An imported code may end in a slash. Otherwise the slash was added by mistake.
	if err == nil && !m.Found() && strings.HasSuffix(code, "/") {
		m, err = s.resolver().Exact(ctx, domain, strings.TrimRight(code, "/"))
	}
	if err != nil || !m.Found() || !c.CanSee(m.Account()) {
		return Match{}, err
	}
	return m, nil
}

// findGenerated is findOn for the domain on which a generated code was issued.
func (s *Service) findGenerated(ctx context.Context, c account.Caller, code string) (Match, error) {
	_, last := SplitCode(code)
	id, ok := s.store.Decode(last)
	if !ok {
		return Match{}, nil
	}
	issued, err := s.resolver().ByID(ctx, id)
	if err != nil || !issued.Found() || issued.Kind() != Generated {
		return Match{}, err
	}
	return s.findOn(ctx, c, issued.Domain(), code)
}
