package cli

import (
	"math"
	"strings"
	"time"

	"hop/internal/link"
)

// optionFlags are the link options that shorten and edit share. A flag that
// was not given is nil.
type optionFlags struct {
	Title    *string        `placeholder:"TEXT" help:"A title, for your own lists."`
	Tag      []string       `placeholder:"TAG" help:"A tag; repeat it, or separate tags with commas."`
	Redirect *int           `placeholder:"STATUS" help:"301, 302, 307 or 308."`
	EdgeTTL  *time.Duration `name:"edge-ttl" placeholder:"TIME" help:"Let the server's CDN keep the redirect this long, such as 10m; 0 to stop. Hits there are not counted."`
	termFlags
}

// patch holds the options that were given.
func (f *optionFlags) patch() (link.Patch, error) {
	p := link.Patch{}
	set(p, "title", f.Title)
	if f.Tag != nil {
		p["tags"] = f.Tag
	}
	set(p, "redirect", f.Redirect)
	if f.EdgeTTL != nil {
		p["edgeTtl"] = math.Ceil(f.EdgeTTL.Seconds())
	}
	return p, f.patchTerms(p)
}

func set[T any](p link.Patch, field string, value *T) {
	if value != nil {
		p[field] = *value
	}
}

// optionFacts are a link's options as `hop show` lists them: name, value, name, value…
func optionFacts(v *link.View) []string {
	return append([]string{"Title", v.Title, "Tags", strings.Join(v.Tags, ", "), "Redirect", nonZero(v.Redirect), "Edge TTL (s)", nonZero(v.EdgeTTL)},
		termFacts(v.Terms, v.HasPassword, v.ClicksLeft)...)
}
