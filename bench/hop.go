package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hop/internal/testserver"
)

const adminKey = "hop-benchmark-operator-key-0123456789"

// Hop is a running `hop serve`.
type Hop struct {
	*Process
	Admin string // the admin listener's URL
	Dir   string // its working folder, which holds hop.db unless --store says otherwise
}

// StartHop starts hop in an empty folder, with any further flags of `hop serve`.
func (r *Run) StartHop(cores Cores, flags ...string) *Hop {
	public, admin := testserver.Addr(r), testserver.Addr(r)
	h := &Hop{Admin: "http://" + admin, Dir: r.Dir()}
	cmd := r.Command(cores, append([]string{*hopPath, "serve", "--listen", public, "--admin-listen", admin}, flags...)...)
	cmd.Dir = h.Dir
	cmd.Env = append(cmd.Env, "HOP_ADMIN_KEY="+adminKey)
	h.Process = r.Start(cmd, public)
	h.await(func() error {
		_, err := h.request(http.MethodGet, "/ready", nil)
		return err
	})
	return h
}

func (h *Hop) request(method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(h.run.Ctx, method, h.Admin+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+adminKey)
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = res.Body.Close() }()
	reply, err := io.ReadAll(res.Body)
	if res.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, res.Status, reply)
	}
	return reply, err
}

// Send calls the API, whose paths are given without /api/v1, and returns the
// reply. Any status but success fails the scenario.
func (h *Hop) Send(method, path string, body []byte) []byte {
	reply, err := h.request(method, "/api/v1"+path, body)
	h.run.Must(err)
	return reply
}

// Call is Send with JSON values. Either may be nil.
func (h *Hop) Call(method, path string, body, reply any) {
	var raw []byte
	if body != nil {
		var err error
		raw, err = json.Marshal(body)
		h.run.Must(err)
	}
	if raw = h.Send(method, path, raw); reply != nil {
		h.run.Must(json.Unmarshal(raw, reply))
	}
}

// Command prepares a command of hop's CLI that talks to this server.
func (h *Hop) Command(args ...string) *exec.Cmd {
	cmd := h.run.Command(AnyCore, append([]string{*hopPath}, args...)...)
	cmd.Env = append(cmd.Env, "HOP_SERVER="+h.Admin, "HOP_API_KEY="+adminKey)
	return cmd
}

// CLI runs a command of hop's CLI and returns its standard output.
func (h *Hop) CLI(args ...string) []byte { return h.run.Output(h.Command(args...)) }

// Output runs a command that must succeed, and returns its standard output.
func (r *Run) Output(cmd *exec.Cmd) []byte {
	var messages bytes.Buffer
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, &messages)
	}
	return out
}

// Metrics returns a function that gives the sum of a metric's series, as they
// are now. Asking for one that hop does not have fails the scenario.
func (h *Hop) Metrics() func(name string) float64 {
	page, err := h.request(http.MethodGet, "/metrics", nil)
	h.run.Must(err)
	return func(name string) (sum float64) {
		found := false
		for line := range strings.Lines(string(page)) {
			if strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+"{") {
				value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
				h.run.Must(err)
				sum, found = sum+value, true
			}
		}
		if !found {
			h.run.Fatalf("hop has no metric %s", name)
		}
		return sum
	}
}

// Disk returns the bytes of the files in hop's folder.
func (h *Hop) Disk() (size float64) {
	entries, err := os.ReadDir(h.Dir)
	h.run.Must(err)
	for _, entry := range entries {
		info, err := entry.Info()
		h.run.Must(err)
		size += float64(info.Size())
	}
	return size
}

// Profile records hop's CPU from now on for d, if -profile was given. The
// function it returns waits for the profile and saves it.
func (h *Hop) Profile(name string, d time.Duration) (save func()) {
	if *profiles == "" {
		return func() {}
	}
	var profile []byte
	done := make(chan error, 1)
	go func() {
		var err error
		profile, err = h.request(http.MethodGet, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", d.Seconds()), nil)
		done <- err
	}()
	return func() {
		h.run.Must(<-done)
		h.run.Must(os.MkdirAll(*profiles, 0o750))
		h.run.Must(os.WriteFile(filepath.Join(*profiles, name+".pprof"), profile, 0o600))
	}
}
