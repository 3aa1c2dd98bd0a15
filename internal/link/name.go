package link

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"hop/internal/account"
	"hop/internal/account/wellknown"
)

const (
	// MaxName is the longest code of any kind, in bytes.
	MaxName = 255
	// RandomCodeLength is that of a generated code on a store that has no counter.
	RandomCodeLength = 9
	// privateLength gives a private code 95 random bits.
	privateLength = 16
)

// Reserved reports whether a name belongs to hop itself.
func Reserved(name string) bool {
	folded := FoldAlias(name)
	switch folded {
	case "health", "api", "admin":
		return true
	}
	return wellknown.At(folded) != ""
}

// FoldAlias is the form in which aliases are compared. It is strings.ToLower,
// with a table for short ASCII names: ToLower branches on each letter's case,
// which a processor cannot predict in a code, and an import folds millions.
func FoldAlias(name string) string {
	var buffer [maxAlias]byte
	if len(name) > len(buffer) {
		return strings.ToLower(name)
	}
	folded := buffer[:len(name)]
	for i := range folded {
		if name[i] >= utf8.RuneSelf {
			return strings.ToLower(name)
		}
		folded[i] = lowerASCII[name[i]]
	}
	if string(folded) == name {
		return name
	}
	return string(folded)
}

var lowerASCII = func() (table [utf8.RuneSelf]byte) {
	for c := range table {
		table[c] = byte(unicode.ToLower(rune(c)))
	}
	return table
}()

// TrimPunctuation drops from the end of a path what it may have picked up from the
// sentence around it: slashes, spaces, punctuation and invisible characters.
func TrimPunctuation(path string) string { return strings.TrimRightFunc(path, isPunctuation) }

// trimPunctuationButDashes is TrimPunctuation, but leaves - and _, with which an alias may end.
func trimPunctuationButDashes(path string) string {
	return strings.TrimRightFunc(path, func(r rune) bool { return r != '-' && r != '_' && isPunctuation(r) })
}

// trimmings are the ways to drop punctuation from a path, in the order in which they are tried.
var trimmings = [...]func(string) string{trimPunctuationButDashes, TrimPunctuation}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return unicode.In(r, unicode.P, unicode.Z, unicode.C, unicode.S,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// storable reports whether a store could hold a name with these bytes.
func storable(name string) bool {
	return name != "" && len(name) <= MaxName && utf8.ValidString(name) && strings.IndexByte(name, 0) < 0
}

// allowName checks that the caller may ask for the link's alias or imported
// code. On a shared domain the answer shows whether another account has that
// code, so a name that could be a generated one counts as a guess.
func (s *Service) allowName(ctx context.Context, c account.Caller, domain *account.Domain, l *Link) error {
	if err := domain.CheckName(l.Account, l.Code); err != nil || domain.Account != 0 {
		return err
	}
	l.inOwnPrefix = domain.ReservesFor(l.Account, l.Code)
	_, last := SplitCode(TrimPunctuation(l.Code))
	endsInCode := last != "" && !strings.ContainsFunc(last, func(r rune) bool { return !isBase62(r) })
	if !endsInCode && !endsLikeCode(GluedCode(l.Code)) && !hasRandomParent(l.Code) {
		return nil
	}
	if l.Kind == Alias {
		return s.limits.CountGuesses(ctx, c, aliasSpellings)
	}
	return s.limits.CountGuesses(ctx, c, 1)
}
