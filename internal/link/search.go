package link

import "strings"

// SearchText is all of a link that a search looks at, in lower case.
func (l *Link) SearchText() string {
	text := l.URL
	if l.Kind != Generated {
		text += " " + l.Code
	}
	if l.Title != "" || l.Tags != nil {
		text += " " + l.Title + " " + strings.Join(l.Tags, " ")
	}
	return strings.ToLower(text)
}

// Matcher returns the test for whether a link belongs in the query's listing:
// each space-separated term of the text must be somewhere in its SearchText.
func (q Query) Matcher() func(*Link) bool {
	terms := strings.Fields(strings.ToLower(q.Text))
	return func(l *Link) bool {
		if l.Deleted || l.Campaign != 0 || !q.admits(l) {
			return false
		}
		if len(terms) == 0 {
			return true
		}
		text := l.SearchText()
		for _, term := range terms {
			if !strings.Contains(text, term) {
				return false
			}
		}
		return true
	}
}

func (q Query) admits(l *Link) bool {
	return (q.Account == 0 || l.Account == q.Account) && (q.Tag == "" || l.HasTag(q.Tag))
}
