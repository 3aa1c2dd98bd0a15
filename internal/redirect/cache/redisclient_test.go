package cache

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"hop/internal/change"
	"hop/internal/limit"
	"hop/internal/link"
	"hop/internal/testserver"
)

// writesTo waits until a new link goes straight to a server.
func (n *sharedNode) writesTo(server *testserver.RedisServer) {
	n.Helper()
	testserver.Eventually(n, func() error {
		key := change.Key{Kind: change.ByID, ID: n.create(link.Link{}).ID}
		return server.Has(redisName(n.shared.ledger.now(), key))
	})
}

// The wire stands for the name in DNS: it leads new connections elsewhere, and leaves the open ones.
func TestDemotedRedisIsLeftForItsSuccessor(t *testing.T) {
	t.Parallel()
	for _, servesStaleData := range []string{"yes", "no"} {
		t.Run("serves stale data: "+servesStaleData, func(t *testing.T) {
			t.Parallel()
			former, successor := testserver.Redis(t, "--replica-serve-stale-data", servesStaleData), testserver.Redis(t)
			endpoint := testserver.NewWire(t, former.Addr)
			n := newSharedNode(t, scratchDB(t), "redis://"+endpoint.Addr)
			l := n.writtenThrough(plainLink)
			key := change.Key{Kind: change.ByID, ID: l.ID}

			// It never reaches the primary that it is given.
			_, unusedPort, _ := net.SplitHostPort(testserver.Addr(t))
			former.Do(t, "REPLICAOF", "127.0.0.1", unusedPort)
			if servesStaleData == "yes" {
				n.offload(l)
			}
			n.resolve(l)
			if err := n.shared.Forget(t.Context(), []change.Key{key}); err == nil {
				t.Error("an erasure was said to be done, though Redis refused it")
			}
			time.Sleep(reconnectInterval + 200*time.Millisecond) // the first new connection comes too soon
			endpoint.LeadTo(successor.Addr)
			n.writesTo(successor)
			n.offload(l)
		})
	}
}

func TestRateLimitsAloneLeaveADemotedRedis(t *testing.T) {
	t.Parallel()
	former, successor := testserver.Redis(t), testserver.Redis(t)
	endpoint := testserver.NewWire(t, former.Addr)
	client, err := DialRedis(RedisConfig{URL: "redis://" + endpoint.Addr})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	former.Follow(t, successor)
	endpoint.LeadTo(successor.Addr)
	counts := limit.NewShared(client, "hop:rate:", time.Minute)
	testserver.Eventually(t, func() error {
		counts.Take(t.Context(), "acme", 1, 1e9)
		return successor.Has("hop:rate:acme")
	})
}

func TestFullRedisIsStillRead(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t)
	n := newSharedNode(t, scratchDB(t), redis.URL)
	redis.Do(t, "CONFIG", "SET", "maxmemory", "1")
	write := func(ctx context.Context, client rueidis.Client) error {
		return checkScript.Exec(ctx, client, []string{"key"}, []string{"1000"}).Error()
	}
	testserver.Eventually(t, func() error {
		err := n.redis.Do(t.Context(), "key", write)
		if !hasCode(err, "OOM ") || !n.redis.Up() {
			return fmt.Errorf("Redis is in use: %v, after: %w", n.redis.Up(), err)
		}
		return nil
	})
}

func TestSentinelWithPasswordsLeadsToEachPrimary(t *testing.T) {
	t.Parallel()
	primary, replica := testserver.Redis(t), testserver.Redis(t)
	primary.RequirePassword(t, "for-data")
	replica.RequirePassword(t, "for-data")
	replica.Follow(t, primary)
	sentinel := testserver.Sentinel(t, primary, "sentinel auth-pass hop for-data")
	address := strings.Replace(sentinel.URL, "//", "//:for-data@", 1)
	newSharedNode(t, scratchDB(t), address).writesTo(primary)
	sentinel.RequirePassword(t, "for-data")
	newSharedNode(t, scratchDB(t), address).writesTo(primary)

	sentinel.Do(t, "ACL", "SETUSER", "default", "resetpass", ">a&b", ">for-the-test")
	// The first Sentinel in the URL is down.
	address = fmt.Sprintf("redis://:for-data@%s?addr=%s&master_set=hop&sentinel_password=a%%26b",
		testserver.Addr(t), sentinel.Addr)
	n := newSharedNode(t, scratchDB(t), address)
	n.writesTo(primary)
	l := n.writtenThrough(plainLink)
	primary.Kill()
	n.block(l)
	n.writesTo(replica)
	if n.offload(l).Blocks == 0 {
		t.Error("the new primary brought a blocked link back")
	}
}

// Memorystore is reached by its IP address, under its own authority, and lacks these commands.
func TestRedisUnderAPrivateAuthority(t *testing.T) {
	t.Parallel()
	redis := testserver.Redis(t, "--rename-command", "CLUSTER", "", "--rename-command", "CLIENT", "")
	cert, key, _ := testserver.Certificate(t, t.TempDir(), "redis.example")
	other, _, _ := testserver.Certificate(t, t.TempDir(), "redis.example")
	addr := redis.ListenWithTLS(t, cert, key)
	_, port, _ := net.SplitHostPort(addr)
	for _, c := range []struct {
		host, ca, failure string
	}{
		{addr, cert, ""},
		{addr, "", "unknown authority"},
		{addr, other, "unknown authority"},
		{"localhost:" + port, cert, "not localhost"},
	} {
		option, err := RedisConfig{URL: "rediss://" + c.host, CA: c.ca}.option()
		if err != nil {
			t.Fatal(err)
		}
		client, err := rueidis.NewClient(option)
		if err == nil {
			err = tryEntry(t.Context(), client)
			client.Close()
		}
		if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%s trusting %q: got %v, want %q", c.host, c.ca, err, c.failure)
		}
	}
}

// The certificate names 127.0.0.1, which is how Sentinel knows the primary, and not the URL's first host.
func TestSentinelWithTLSAndACertificateForEachAddress(t *testing.T) {
	t.Parallel()
	cert, key, _ := testserver.Certificate(t, t.TempDir(), "redis.example")
	redis := testserver.Redis(t)
	overTLS := *redis
	overTLS.Process = &testserver.Process{Addr: redis.ListenWithTLS(t, cert, key)}
	addr := testserver.Addr(t)
	_, port, _ := net.SplitHostPort(addr)
	testserver.Sentinel(t, &overTLS, "tls-port "+port, "tls-replication yes", "tls-auth-clients no",
		"tls-cert-file "+cert, "tls-key-file "+key, "tls-ca-cert-file "+cert)
	address := fmt.Sprintf("rediss://localhost:%s?addr=%s&master_set=hop", port, addr)
	client, err := DialRedis(RedisConfig{URL: address, CA: cert})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	testserver.Eventually(t, func() error { return client.Do(t.Context(), "key", tryEntry) })
}

func TestFaultyRedisSettingsAreRefusedWithoutShowingSecrets(t *testing.T) {
	t.Parallel()
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(notPEM, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	for config, cause := range map[RedisConfig]string{
		{URL: "redis://cache?master_name=hop"}:                           "none of addr, master_set",
		{URL: "redis://:12?hunter2@cache"}:                               "none of",
		{URL: "redis://:12#hunter2@cache"}:                               "percent-encoded",
		{URL: "redis://cache?master_set=hop&sentinel_password=%hunter2"}: "percent-encoded",
		{URL: "redis://cache?sentinel_password=hunter2"}:                 "needs master_set",
		{URL: "redis://:hunter2@cache", CA: notPEM}:                      "rediss://",
		{URL: "rediss://:hunter2@cache", CA: notPEM}:                     "holds no PEM certificate",
		{URL: "rediss://:hunter2@cache", CA: notPEM + ".absent"}:         "no such file",
	} {
		_, err := config.option()
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || strings.Contains(text, "hunter2") {
			t.Errorf("%v gave %v, want %q", config, err, cause)
		}
	}
}
