package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"hop/internal/api"
	"hop/internal/link"
	"hop/internal/link/code"
)

// blockDeadline is the five seconds that the slowest store is allowed, and one to spare.
const blockDeadline = 6 * time.Second

// checker holds the steps of one run of `hop check`.
type checker struct {
	client      *Client
	publicURL   string
	destination string      // of the test link
	domain      string      // of the test link
	testLink    link.View   // the latest that was made
	codes       []string    // of all that were made
	edgeReply   publicReply // the last for the link with an edgeTtl
}

const healthAdvice = "Check the scheme and port, and that they lead to --listen. " +
	"A load balancer must send the PROXY protocol if --proxy-protocol names it, and only then."

// visitorSteps need no API key.
func (c *checker) visitorSteps() []checkStep {
	return []checkStep{
		{name: "the public listener is healthy", run: c.checkHealth, advice: healthAdvice},
		{name: "no admin route is public", run: c.checkNoAdminRoute},
		{name: "the store answers for an unknown code", run: c.checkUnknownCode},
	}
}

// linkSteps make a test link and use it.
func (c *checker) linkSteps() []checkStep {
	return []checkStep{
		{name: "the API makes a link", run: c.createLink},
		{name: "the link redirects", run: c.followLink},
		{name: "a block holds", run: c.blockLink},
	}
}

// publicReply is what the public listener answered.
type publicReply struct {
	status   int
	location string
	header   http.Header
	body     string // its first kilobyte
}

// visit gets a path as a robot would.
func (c *checker) visit(ctx context.Context, path string) (publicReply, error) {
	return c.send(ctx, http.MethodGet, path, http.Header{"User-Agent": {"hop-check-bot/" + Version}})
}

// send makes a request to the public listener, and follows no redirect.
func (c *checker) send(ctx context.Context, method, path string, header http.Header) (publicReply, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.publicURL+path, nil)
	if err != nil {
		return publicReply{}, err
	}
	request.Header = header
	request.Close = true // so that a load balancer spreads the visits
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return publicReply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	if err != nil {
		return publicReply{}, fmt.Errorf("reading the reply to %s: %w", path, err)
	}
	return publicReply{
		status:   response.StatusCode,
		location: response.Header.Get("Location"),
		header:   response.Header,
		body:     string(body),
	}, nil
}

func (c *checker) checkHealth(ctx context.Context) error {
	reply, err := c.visit(ctx, "/health")
	if errors.Is(err, io.EOF) {
		return errors.New("the connection was closed with no reply")
	}
	// A server may refuse a PROXY header before the request has gone out. net/http has only a text for that.
	if err != nil && strings.HasSuffix(err.Error(), "readLoopPeekFailLocked: %!w(<nil>)") {
		return errors.New("the server answered before it was asked, which is not hop's reply")
	}
	if err != nil {
		return err
	}
	if reply.status != http.StatusOK || reply.body != "ok\n" {
		answer := strings.TrimSpace(fmt.Sprintf("%d %s", reply.status, reply.location))
		return fmt.Errorf("/health answered %s, which is not hop's reply", answer)
	}
	return nil
}

func (c *checker) checkNoAdminRoute(ctx context.Context) error {
	for _, path := range []string{"/metrics", api.Prefix + "/openapi.json"} {
		reply, err := c.visit(ctx, path)
		if err != nil {
			return err
		}
		if reply.status == http.StatusMisdirectedRequest {
			return errors.New("this address leads to the private listener: have the proxy send it to --listen")
		}
		isMetrics := strings.HasPrefix(reply.body, "# HELP")
		isJSON := reply.status == http.StatusOK && strings.HasPrefix(reply.body, "{")
		if isMetrics || isJSON {
			return fmt.Errorf("%s is served: this address leads to the private listener", path)
		}
	}
	return nil
}

func (c *checker) checkUnknownCode(ctx context.Context) error {
	reply, err := c.visit(ctx, "/"+code.Random(20))
	if err != nil {
		return err
	}
	// A domain may redirect unknown codes to a page of its own.
	if reply.status != http.StatusNotFound && reply.status != http.StatusFound {
		return fmt.Errorf("got %d, not 404; the server's log has the cause", reply.status)
	}
	return nil
}

// linkRequest asks for a plain test link.
func (c *checker) linkRequest() link.Request {
	return link.Request{
		URL:     c.destination,
		Domain:  c.domain,
		Expiry:  link.Expiry{TTLDays: new(1)},
		Options: link.Options{Title: "hop check"},
	}
}

func (c *checker) createLink(ctx context.Context) error {
	return c.createLinkFrom(ctx, c.linkRequest())
}

func (c *checker) createLinkFrom(ctx context.Context, request link.Request) error {
	reply, err := c.client.callRaw(ctx, http.MethodPost, "/links", request)
	if err != nil {
		return err
	}
	if err := decodeReply(reply, &c.testLink); err != nil {
		return err
	}
	c.codes = append(c.codes, c.testLink.Code)
	return nil
}

// linkPath is where the API has a test link.
func (c *checker) linkPath(code string) string {
	return DomainFlag{Domain: c.domain}.path(code, "", nil)
}

func (c *checker) followLink(ctx context.Context) error {
	path := "/" + c.testLink.Code
	reply, err := c.visit(ctx, path)
	if err != nil {
		return err
	}
	if reply.location != c.testLink.URL {
		return fmt.Errorf("%s answered %d, not a redirect to %s; are it and %s the same installation?",
			c.publicURL+path, reply.status, c.testLink.URL, c.client.Server)
	}
	return nil
}

func (c *checker) blockLink(ctx context.Context) error { return c.blockWithin(ctx, blockDeadline) }

// blockWithin blocks the test link, and waits until visitors are refused.
func (c *checker) blockWithin(ctx context.Context, deadline time.Duration) error {
	if _, err := c.client.callRaw(ctx, http.MethodPatch, c.linkPath(c.testLink.Code), link.Blocking("")); err != nil {
		return err
	}
	blockedAt := time.Now()
	for {
		// Only a visit that starts after the deadline can fail the check.
		overdue := time.Since(blockedAt) > deadline
		reply, err := c.visit(ctx, "/"+c.testLink.Code)
		if err != nil {
			return err
		}
		if reply.status == http.StatusGone {
			return nil
		}
		if overdue {
			return fmt.Errorf("the link still answers %d after %v", reply.status, deadline)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// deleteLinks removes the test links. In a store that cannot delete links, they expire.
func (c *checker) deleteLinks(ctx context.Context) {
	for _, code := range c.codes {
		_, _ = c.client.callRaw(ctx, http.MethodDelete, c.linkPath(code), nil)
	}
}
