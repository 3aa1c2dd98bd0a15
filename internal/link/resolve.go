package link

import (
	"context"

	"golang.org/x/text/unicode/norm"

	"hop/internal/change"
	"hop/internal/link/code"
)

// Resolver finds links by path.
type Resolver struct {
	Source     Source
	Decoder    Decoder
	NameFilter NameFilter // may be nil
	// CatchUp makes Source forget whatever has changed so far. It is nil if Source keeps no copies.
	CatchUp func() error
}

// NameFilter can tell cheaply of most unknown paths that they are no one's name.
type NameFilter interface {
	// Lacks reports whether it is certain that the domain has the name in no letter case.
	Lacks(domain int64, name string) (bool, error)
	// Missed notes a name that was looked up in vain.
	Missed()
}

// Resolve finds where a visitor's path leads: as it stands, or else without
// what it picked up from a sentence. For "menu-)." it tries that, "menu-" and "menu".
// Failing that, it looks for a link with which the path starts: see extended.go.
func (r Resolver) Resolve(ctx context.Context, domain int64, path string) (Match, error) {
	m, err := r.trimmed(ctx, domain, path)
	switch {
	case err != nil:
		return Match{}, err
	case !m.Found():
		return r.extended(ctx, domain, path)
	case m.Kind() == Alias && m.Path != m.OwnRow.Code:
		return r.preferRandomCode(ctx, domain, path, m)
	}
	return m, nil
}

// trimmed is Exact, and then Exact without the punctuation at the path's end.
func (r Resolver) trimmed(ctx context.Context, domain int64, path string) (Match, error) {
	m, err := r.Exact(ctx, domain, path)
	for _, trim := range trimmings {
		if m.Found() || err != nil {
			break
		}
		if shorter := trim(path); shorter != path {
			path = shorter
			m, err = r.Exact(ctx, domain, path)
		}
	}
	return m, err
}

// Exact finds a generated code, then an exact name, then an alias in any case.
func (r Resolver) Exact(ctx context.Context, domain int64, path string) (Match, error) {
	m, err := r.Generated(ctx, domain, path)
	if m.Found() || err != nil || !storable(path) {
		return m, err
	}
	m, err = r.named(ctx, domain, path)
	if m.Found() || err != nil || isASCII(path) {
		return m, err
	}
	// Some keyboards and files write an accent apart from its letter.
	if composed := norm.NFC.String(path); composed != path && storable(composed) {
		m, err = r.named(ctx, domain, composed)
		m.Path = path
	}
	return m, err
}

// named is Exact for a path that is no generated code.
func (r Resolver) named(ctx context.Context, domain int64, path string) (Match, error) {
	// A path that ends in punctuation is likely to be a real link's. Its absence
	// is left to the caches, which go on answering while the store is down.
	filtered := r.NameFilter != nil && path == TrimPunctuation(path)
	if filtered {
		lacks, err := r.NameFilter.Lacks(domain, path)
		if lacks || err != nil {
			return Match{}, err
		}
	}
	named, err := r.readNamed(ctx, domain, path)
	if err != nil {
		return Match{}, err
	}
	if named == nil {
		if filtered {
			r.NameFilter.Missed()
		}
		return Match{}, nil
	}
	if named.MovedTo != 0 {
		m, err := r.ByID(ctx, named.MovedTo)
		if m.Found() || err != nil {
			m.Path = path
			return m, err
		}
	}
	return Match{ID: named.ID, OwnRow: named, Path: path}, nil
}

// readNamed returns the link with exactly this name, or else with this alias in any case, or nil.
func (r Resolver) readNamed(ctx context.Context, domain int64, name string) (*Link, error) {
	entry, err := r.Source.Read(ctx, change.Key{Kind: change.ByName, ID: uint64(domain), Name: name})
	if entry.Link != nil || err != nil {
		return entry.Link, err
	}
	entry, err = r.Source.Read(ctx, change.Key{Kind: change.ByAlias, ID: uint64(domain), Name: FoldAlias(name)})
	return entry.Link, err
}

// Generated finds a link by the id that its code stands for. An id answers
// only on the domain and under the prefix for which it was issued.
func (r Resolver) Generated(ctx context.Context, domain int64, path string) (Match, error) {
	prefix, last := SplitCode(path)
	id, ok := r.Decoder.Decode(last)
	if !ok {
		return Match{}, nil
	}
	m, err := r.ByID(ctx, id)
	if !m.Found() || !m.isGeneratedAt(domain, prefix) {
		return Match{}, err
	}
	m.Path = path
	return m, nil
}

// ByID finds a link of any kind by its id. The match has no Path.
func (r Resolver) ByID(ctx context.Context, id uint64) (Match, error) {
	// Ids are given out so that a block of RunSize is either one campaign's run or single links.
	entry, err := r.Source.Read(ctx, change.Key{Kind: change.ByRun, ID: id / RunSize})
	if err != nil {
		return Match{}, err
	}
	m := Match{ID: id}
	if run := entry.Run; run != nil {
		entry, err = r.Source.Read(ctx, change.Key{Kind: change.ByCampaign, ID: uint64(run.Campaign)})
		if entry.Campaign == nil {
			return Match{}, err
		}
		m = entry.Campaign.Match(run, id)
		if !m.Found() && r.CatchUp != nil && run.endsBefore(entry.Campaign.RowOf(id)) {
			return r.byIDAfresh(ctx, id)
		}
		if !m.Found() || !run.HasOwnRow(id) {
			return m, nil
		}
	}
	entry, err = r.Source.Read(ctx, change.Key{Kind: change.ByID, ID: id})
	if entry.Link == nil {
		return Match{}, err
	}
	m.OwnRow = entry.Link
	return m, nil
}

// byIDAfresh is for an id past the end of its run, to which another node may have added a moment ago.
func (r Resolver) byIDAfresh(ctx context.Context, id uint64) (Match, error) {
	if err := r.CatchUp(); err != nil {
		return Match{}, err
	}
	r.CatchUp = nil
	return r.ByID(ctx, id)
}

// SplitCode splits a path into a prefix, with its slash, and what could be a
// generated code. The code is empty if the path has no such shape.
func SplitCode(path string) (prefix, last string) {
	cut := len(path) - code.Length
	if cut < 0 || cut > 0 && path[cut-1] != '/' {
		return path, ""
	}
	return path[:cut], path[cut:]
}
