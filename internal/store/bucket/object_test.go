package bucket_test

import (
	"regexp"
	"strings"
	"testing"

	"hop/internal/fault"
	"hop/internal/link"
)

func testLayout(t *testing.T, s *service) {
	d := s.driver(t, s.New(t))
	store := open(t, d)
	for _, alias := range []string{"", "SpringSale", "team/menu"} {
		l := draft(alias)
		l.Title = "Spring"
		made, err := insert(t, store, l)
		must(t, err)
		must(t, block(t, store, made))
		o, err := d.Read(t.Context(), made.Code)
		if err != nil || o.Body != l.URL || !strings.Contains(o.Meta["hop-link"], `"title":"Spring"`) {
			t.Errorf("the object %q is %+v: %v", made.Code, o, err)
		}
		if alias == "" && !regexp.MustCompile(`^[0-9a-zA-Z]{9}$`).MatchString(made.Code) {
			t.Errorf("the code is %q", made.Code)
		}
	}

	// The longest title that is accepted must be one that the service takes.
	for length := 320; ; length-- {
		l := draft("")
		l.Title = strings.Repeat("é", length)
		if _, err := insert(t, store, l); err == nil && length < 320 {
			break
		} else if !fault.Is(err, fault.Invalid) {
			t.Fatalf("a title of %d letters: %v", length, err)
		}
	}
}

func testFilledByAnother(t *testing.T, s *service) {
	const url = "https://example.com/a?b+c"
	objects := []struct{ name, body, want string }{
		{"plain", url, url},
		{"Plain", "http://example.org", "http://example.org"},
		{"docs/v1.2", url + "\n", url},
		{"notepad", "\uFEFF " + url + "\r\n", url},
		{"منيو", "https://bücher.example/annual report", "https://xn--bcher-kva.example/annual%20report"},
		{"index.html", "<html></html>", ""},
		{"empty", "", ""},
		{"unset-variable", "https://\n", ""},
		{"script", "javascript:alert(1)//https://example.com", ""},
		{"two-lines", url + "\r\nSet-Cookie: a=b", ""},
		{"huge", url + strings.Repeat("x", 200_000), ""},
		{".hop/planted", url, ""},
	}
	if s.scheme != "dynamodb" { // whose strings are always UTF-8
		utf16 := "\xff\xfe" + strings.Join(strings.Split(url+"\r\n", ""), "\x00") + "\x00"
		objects = append(objects, struct{ name, body, want string }{"powershell", utf16, url})
	}
	location := s.New(t)
	for _, o := range objects {
		s.Put(t, location, o.name, o.body)
	}
	store, links := open(t, s.driver(t, location)), 0
	for _, o := range objects {
		l, err := find(t, store, o.name)
		if err != nil || (l == nil) != (o.want == "") || l != nil && l.URL != o.want {
			t.Errorf("%s gives %+v, %v; want %q", o.name, l, err, o.want)
		}
		if o.want != "" {
			links++
		}
	}
	if page, err := store.List(t.Context(), link.Query{Limit: 100}); err != nil || len(page.Links) != links {
		t.Errorf("listed %d links, want %d: %v", len(page.Links), links, err)
	}
	if l, err := find(t, store, "PLAIN"); l != nil || err != nil {
		t.Errorf("another program's code matched in another case: %+v, %v", l, err)
	}
	for _, alias := range []string{"Plain", "notepad", "empty"} {
		if _, err := insert(t, store, draft(alias)); !fault.Is(err, fault.Conflict) {
			t.Errorf("the alias %s: %v", alias, err)
		}
	}

	l, _ := find(t, store, "Plain")
	must(t, block(t, store, l))
	for name, want := range map[string]link.Blocks{"Plain": link.ByOperator, "plain": 0} {
		if l, err := find(t, store, name); err != nil || l.Blocks != want {
			t.Errorf("after a block of Plain, %s is %+v: %v", name, l, err)
		}
	}
}
