package testserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// RedisServer is one Redis process. It saves only when told to, so a server
// that is killed and started again comes back with the data of its last SAVE.
type RedisServer struct {
	*Process
	URL string

	cli      string
	password string
}

// Redis starts a server with extra command-line arguments.
func Redis(tb TB, args ...string) *RedisServer {
	tb.Helper()
	server := Program(tb, "redis-server")
	cli := Program(tb, "redis-cli")
	s := &RedisServer{Process: newProcess(tb, syscall.SIGKILL), cli: cli}
	s.URL = "redis://" + s.Addr
	s.argv = append([]string{server, "--bind", "127.0.0.1", "--port", port(s.Addr), "--save", ""}, args...)
	s.ready = func() error { return s.says("PONG", "PING") }
	s.Start(tb)
	return s
}

// RedisCluster starts three servers that share the hash slots between them.
// The URL of any one of them leads to all.
func RedisCluster(tb TB) []*RedisServer {
	tb.Helper()
	const nodes, slots = 3, 16384
	var cluster []*RedisServer
	for i := range nodes {
		bus := port(Addr(tb))
		s := Redis(tb, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-require-full-coverage", "no")
		s.Do(tb, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		s.Do(tb, "CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/nodes), strconv.Itoa((i+1)*slots/nodes-1))
		for _, other := range cluster {
			other.Do(tb, "CLUSTER", "MEET", "127.0.0.1", port(s.Addr), bus)
		}
		cluster = append(cluster, s)
	}
	for _, s := range cluster {
		Eventually(tb, func() error {
			state := s.says("cluster_state:ok", "CLUSTER", "INFO")
			coverage := s.says("cluster_slots_ok:16384", "CLUSTER", "INFO")
			return errors.Join(state, coverage)
		})
	}
	return cluster
}

// Sentinel starts a Sentinel that monitors a primary under the name "hop", and alone decides on
// its failover. Further lines of its configuration may follow, such as "requirepass secret".
func Sentinel(tb TB, primary *RedisServer, lines ...string) *RedisServer {
	tb.Helper()
	program := Program(tb, "redis-sentinel")
	s := &RedisServer{Process: newProcess(tb, syscall.SIGKILL), cli: primary.cli}
	s.URL = "redis://" + s.Addr + "?master_set=hop"
	config := append([]string{
		"bind 127.0.0.1",
		"port " + port(s.Addr),
		"sentinel monitor hop 127.0.0.1 " + port(primary.Addr) + " 1",
		"sentinel down-after-milliseconds hop 1000",
		"sentinel failover-timeout hop 2000",
	}, lines...)
	must(tb, os.WriteFile(filepath.Join(s.dir, "sentinel.conf"), []byte(strings.Join(config, "\n")), 0o600))
	s.argv = []string{program, "sentinel.conf"}
	s.ready = s.listening
	s.Start(tb)
	return s
}

// RequirePassword has the server ask for a password until it is killed. Do and Follow then give it.
func (s *RedisServer) RequirePassword(tb TB, password string) {
	tb.Helper()
	s.Do(tb, "ACL", "SETUSER", "default", ">"+password)
	s.password = password
}

// Follow makes the server a replica of another, and waits until it has that one's data.
func (s *RedisServer) Follow(tb TB, primary *RedisServer) {
	tb.Helper()
	primary.Do(tb, "CONFIG", "SET", "repl-diskless-sync-delay", "0")
	s.Do(tb, "CONFIG", "SET", "masterauth", primary.password)
	s.Do(tb, "REPLICAOF", "127.0.0.1", port(primary.Addr))
	Eventually(tb, func() error { return s.says("master_link_status:up", "INFO", "replication") })
}

// ListenWithTLS opens a second port, for TLS, and returns its address.
func (s *RedisServer) ListenWithTLS(tb TB, certFile, keyFile string) string {
	tb.Helper()
	addr := Addr(tb)
	s.Do(tb, "CONFIG", "SET", "tls-cert-file", certFile, "tls-key-file", keyFile,
		"tls-auth-clients", "no", "tls-port", port(addr))
	return addr
}

// Do runs a command and returns its reply as redis-cli prints it.
func (s *RedisServer) Do(tb TB, command ...string) string {
	tb.Helper()
	reply, err := s.do(command)
	must(tb, err)
	return reply
}

// Has returns an error unless the server has a key. It suits Eventually, since a failover drops every client.
func (s *RedisServer) Has(key string) error {
	reply, err := s.do([]string{"EXISTS", key})
	if err == nil && reply != "1" {
		return fmt.Errorf("%s has no key %q", s.Addr, key)
	}
	return err
}

func (s *RedisServer) do(command []string) (string, error) {
	argv := []string{s.cli, "-e", "-p", port(s.Addr)}
	if s.password != "" {
		argv = append(argv, "--no-auth-warning", "-a", s.password)
	}
	out, err := s.command(append(argv, command...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%v: %w: %s", command, err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// says returns an error unless the reply to the command contains want.
func (s *RedisServer) says(want string, command ...string) error {
	reply, err := s.do(command)
	if err != nil {
		return err
	}
	if !strings.Contains(reply, want) {
		return fmt.Errorf("%v: no %q in %q", command, want, reply)
	}
	return nil
}
