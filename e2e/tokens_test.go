package e2e

import (
	"encoding/base64"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"hop/internal/testserver"
)

type issuer struct {
	*mockoidc.MockOIDC
	t *testing.T
}

func newIssuer(t *testing.T) issuer {
	m, err := mockoidc.Run()
	must(t, err)
	t.Cleanup(func() { _ = m.Shutdown() })
	return issuer{m, t}
}

func (i issuer) flags(more ...string) []string {
	return append(more, "--oidc-issuer", i.Issuer(), "--oidc-audience", "hop")
}

// token is a sound token, with any claims added or replaced.
func (i issuer) token(claims object) string {
	all := jwt.MapClaims{"iss": i.Issuer(), "aud": "hop", "sub": "user-1", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	token, err := i.Keypair.SignJWT(all)
	must(i.t, err)
	return token
}

func TestTokens(t *testing.T) {
	t.Parallel()
	idp := newIssuer(t)
	n := serve(t, idp.flags("--oidc-grant", "email=Ann@example.com:operator/operator", "--oidc-grant", "groups=cn=sales,o=urn:x:acme/writer")...)
	n.account("acme")
	reader := func(claims object) object {
		all := object{"hop_account": "acme", "hop_role": "reader"}
		maps.Copy(all, claims)
		return all
	}
	for _, c := range []struct {
		claims object
		status int
		text   string
	}{
		{reader(nil), 200, `"account":"acme","role":"reader","actor":"acme/user-1"`},
		{object{"groups": []any{1, object{}, "cn=sales,o=urn:x"}}, 200, `"role":"writer"`},
		{object{"email": "ann@EXAMPLE.com", "email_verified": true}, 200, `"role":"operator","actor":"operator/ann@EXAMPLE.com"`},
		{object{"email": "ann@example.com"}, 403, "no access"},
		{object{"groups": object{"cn=sales,o=urn:x": true}}, 403, "no access"},
		{reader(object{"hop_account": "nobody"}), 403, "no account"},
		{reader(object{"hop_role": "operator"}), 403, "no account"},
		{reader(object{"aud": "another-service"}), 401, "audience"},
		{reader(object{"iss": "https://other.example"}), 401, "different provider"},
		{reader(object{"exp": time.Now().Add(-time.Minute).Unix()}), 401, "expired"},
		{reader(object{"exp": nil}), 401, "not valid"},
		{reader(object{"nbf": time.Now().Add(time.Hour).Unix()}), 401, "nbf"},
	} {
		n.as(idp.token(c.claims)).api("GET", "/me", nil).is(c.status, c.text)
	}

	good, better := strings.Split(idp.token(reader(nil)), "."), strings.Split(idp.token(reader(object{"hop_role": "owner"})), ".")
	n.as(good[0]+"."+better[1]+"."+good[2]).api("GET", "/me", nil).is(401, "signature")
	n.as(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`))+"."+better[1]+".").api("GET", "/me", nil).is(401)

	writer := n.as(idp.token(reader(object{"hop_role": "writer"})))
	writer.hop("shorten", "shop.example")
	contains(t, n.hop("audit", "--limit", "1"), "acme/user-1", "link.create")
	n.hop("account", "suspend", "acme")
	writer.fails("suspended", "shorten", "shop.example")

	// An issuer that is down stops neither the start nor keys.
	alone := serve(t, "--oidc-issuer", "http://"+testserver.Addr(t), "--oidc-audience", "hop")
	alone.api("GET", "/me", nil).is(200)
	alone.as(writer.key).api("GET", "/me", nil).is(503, "issuer")

	// While the issuer is down, a token under a key that hop has not seen may still be good.
	must(t, idp.Shutdown())
	unseen := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256","kid":"next"}`))
	n.as(unseen+"."+good[1]+"."+good[2]).api("GET", "/me", nil).is(503, "issuer's keys")
	writer.api("GET", "/me", nil).is(200)

	unstarted := newNode(t)
	unstarted.fails("needs --oidc-audience", append(unstarted.flags, "--oidc-issuer", idp.Issuer())...)
	unstarted.fails("CLAIM=VALUE", append(unstarted.flags, idp.flags("--oidc-grant", "groups=sales")...)...)
}
