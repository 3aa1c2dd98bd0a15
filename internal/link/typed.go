package link

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var secondURL = regexp.MustCompile(`(?i)\shttps?://`)

// CheckTyped refuses typed or pasted text that would turn into a link to some
// other page. Like a browser, hop drops tabs and line breaks, encodes spaces,
// and joins what is around them.
func CheckTyped(url string) error {
	switch url = strings.TrimSpace(url); {
	case strings.ContainsAny(url, "\t\r\n"):
		return invalid("url", "the URL has a tab or line break inside it: give one URL and nothing else")
	case strings.Contains(url, " ") && secondURL.MatchString(url):
		return invalid("url", "a second URL follows a space: give one URL and nothing else, or write the space as %%20")
	case strings.ContainsRune(url, utf8.RuneError):
		return invalid("url", "the URL is not UTF-8 text: save the file as UTF-8")
	}
	return nil
}
