package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/wellknown"
)

var domainFiles = []string{wellknown.Apple, wellknown.Android, wellknown.Robots}

func (d *Dashboard) domainRoutes() {
	d.route("GET /settings/domains", func(v *visit) error { return showDomains(v, nil) })
	d.route("POST /settings/domains", addDomain)
	d.route("GET /settings/domains/{host}", func(v *visit) error { return showDomain(v, nil) })
	d.route("POST /settings/domains/{host}", editDomain)
	d.route("POST /settings/domains/{host}/remove", func(v *visit) error {
		if err := v.Accounts.RemoveDomain(v.r.Context(), v.Caller, v.r.PathValue("host")); err != nil {
			return err
		}
		return v.done("/settings/domains", "Removed %s.", v.r.PathValue("host"))
	})
}

// Hosts lists the short domains that the caller may use, the default one first.
func (v *visit) Hosts() (hosts []string) {
	for _, domain := range v.Links.Directory.Domains(v.Caller) {
		hosts = append(hosts, domain.Host)
	}
	return hosts
}

func showDomains(v *visit, f *form) error {
	return v.show("domains", f, pageOf(v, v.Links.Directory.Domains(v.Caller), func(d account.DomainView) string { return d.Host }))
}

func addDomain(v *visit) error {
	f := v.posted()
	domain, err := v.Accounts.AddDomain(v.r.Context(), v.Caller, account.DomainRequest{Host: f.text("host"), Account: f.text("account")})
	if v.refuse(f, err) {
		return showDomains(v, f)
	}
	return v.done("/settings/domains/"+url.PathEscape(domain.Host), "Added %s. Point its DNS at hop’s public listener.", domain.Host)
}

func showDomain(v *visit, f *form) error {
	domains := v.Links.Directory.Domains(v.Caller)
	i := slices.IndexFunc(domains, func(d account.DomainView) bool { return d.Host == v.r.PathValue("host") })
	if i < 0 {
		return errNoPage
	}
	domain := domains[i]
	if f == nil {
		var lines []string
		for _, prefix := range slices.Sorted(maps.Keys(domain.Prefixes)) {
			lines = append(lines, prefix+" "+domain.Prefixes[prefix])
		}
		f = v.blank("rootUrl", domain.RootURL, "notFoundUrl", domain.NotFoundURL, "prefixes", strings.Join(lines, "\n"))
		for _, name := range domainFiles {
			content, err := v.Files.Get(v.Caller, domain.Host, name)
			if err != nil && !fault.Is(err, fault.NotFound) {
				return err
			}
			f.Set(name, string(content))
		}
	}
	return v.show("domain", f, domain)
}

func editDomain(v *visit) error {
	f, host := v.posted(), v.r.PathValue("host")
	patch := link.Patch{"rootUrl": f.text("rootUrl"), "notFoundUrl": f.text("notFoundUrl")}
	if f.Has("prefixes") {
		prefixes := map[string]string{}
		for _, line := range f.list("prefixes") {
			if words := strings.Fields(line); len(words) == 2 {
				prefixes[words[0]] = words[1]
			} else {
				f.misread("prefixes", "write a prefix and an account on each line, not %.80q", line)
			}
		}
		patch["prefixes"] = prefixes
	}
	if !f.Failed() {
		if _, err := v.Accounts.EditDomain(v.r.Context(), v.Caller, host, patch); !v.refuse(f, err) && !v.refuse(f, v.saveFiles(f, host)) {
			return v.done("/settings/domains", "Saved %s.", host)
		}
	}
	return showDomain(v, f)
}

func (v *visit) saveFiles(f *form, host string) error {
	for _, name := range domainFiles {
		// A browser sends every line break as CRLF, which is no change.
		old, _ := v.Files.Get(v.Caller, host, name) // Put meets the same errors.
		if slices.Equal(strings.Fields(string(old)), strings.Fields(f.Get(name))) {
			continue
		}
		var content []byte // nil removes the file
		if text := f.text(name); text != "" {
			content = []byte(text + "\n")
		}
		if err := v.Files.Put(v.r.Context(), v.Caller, host, name, content); err != nil {
			return fault.In(name, err)
		}
	}
	return nil
}
