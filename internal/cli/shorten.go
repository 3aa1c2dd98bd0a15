package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hop/internal/api"
	"hop/internal/link"
)

const (
	// batchBytes keeps a batch of long destinations within the API's limit.
	batchBytes = 4 << 20
	maxLine    = 1 << 20
)

type shortenCommand struct {
	URLs    []string `arg:"" name:"url" help:"Destinations; - reads one from each line of standard input."`
	Alias   string   `help:"A code of your choice."`
	Expires when     `placeholder:"WHEN" help:"30d, 12h, 2030-01-31 (through that day) or '2030-01-31 19:00'."`
	Domain  string   `placeholder:"HOST" help:"The short domain."`
	Private bool     `help:"Use a long random code that cannot be guessed."`
	Reuse   bool     `help:"Give your existing link, if one has the same destination and options."`
	optionFlags
	utmFlags
}

func (*shortenCommand) Help() string {
	return `Prints one short link a line, in order. A destination that is refused leaves an empty line, and the reason goes to standard error.

Examples:

  hop shorten example.com/sale
  hop shorten https://example.com/menu.pdf --alias menu --expires 30d
  hop shorten example.com/app --rule 'os=ios apps.apple.com/app/id123'
  hop shorten - < urls.txt > short.txt`
}

func (s *shortenCommand) Run(ctx context.Context, c *Client) error {
	if err := s.checkNew(); err != nil {
		return err
	}
	options, err := s.patch()
	if err != nil {
		return err
	}
	request := link.Request{Alias: s.Alias, Domain: s.Domain, Expiry: s.Expires.expiry(), Private: s.Private, Reuse: s.Reuse, UTM: s.utm()}
	if err := options.Apply(&request); err != nil {
		return err
	}
	if len(s.URLs) == 1 && s.URLs[0] != "-" {
		var created link.View
		request.URL = s.URLs[0]
		if err := c.call(ctx, http.MethodPost, "/links", request, &created); err != nil {
			return err
		}
		return c.print(func(w io.Writer) { fmt.Fprintln(w, created.ShortURL) })
	}
	if s.Alias != "" && len(s.URLs) > 1 {
		return errors.New("an alias names one link: give one destination with --alias")
	}
	b := batcher{client: c, request: request}
	for _, arg := range s.URLs {
		if arg == "-" {
			err = b.addLines(ctx, os.Stdin)
		} else {
			err = b.add(ctx, arg, 0)
		}
		if err != nil {
			return err
		}
	}
	if err := b.flush(ctx); err != nil || !b.failed {
		return err
	}
	return errReported
}

// batcher shortens any number of destinations, a bulk call at a time.
type batcher struct {
	client  *Client
	request link.Request
	batch   api.BulkRequest
	lines   []int
	size    int
	failed  bool
}

func (b *batcher) addLines(ctx context.Context, r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	n := 1
	for ; lines.Scan(); n++ {
		if url := strings.TrimSpace(lines.Text()); url != "" {
			if err := b.add(ctx, url, n); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return errors.Join(b.flush(ctx), fmt.Errorf("line %d: %w", n, err))
	}
	return nil
}

func (b *batcher) add(ctx context.Context, url string, line int) error {
	b.request.URL = url
	b.batch.Links, b.lines = append(b.batch.Links, b.request), append(b.lines, line)
	if b.size += len(url); len(b.lines) < link.MaxBatch && b.size < batchBytes {
		return nil
	}
	return b.flush(ctx)
}

func (b *batcher) flush(ctx context.Context) error {
	if len(b.lines) == 0 {
		return nil
	}
	var reply struct {
		Results []struct {
			Link  struct{ ShortURL string }
			Error string
		}
	}
	if err := b.client.call(ctx, http.MethodPost, "/links/bulk", b.batch, &reply); err != nil {
		return err
	}
	for i, result := range reply.Results {
		if result.Error == "" {
			continue
		}
		if b.failed = true; b.lines[i] > 0 {
			say("hop: line %d: %.80q: %s", b.lines[i], b.batch.Links[i].URL, result.Error)
		} else {
			say("hop: %.80q: %s", b.batch.Links[i].URL, result.Error)
		}
	}
	b.batch.Links, b.lines, b.size = b.batch.Links[:0], b.lines[:0], 0
	return b.client.print(func(w io.Writer) {
		for _, result := range reply.Results {
			fmt.Fprintln(w, result.Link.ShortURL)
		}
	})
}
