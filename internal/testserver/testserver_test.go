package testserver

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestMain(m *testing.M) { Main(m) }

func TestPostgresGivesSeparateDatabases(t *testing.T) {
	t.Parallel()
	for range 2 {
		(&PostgresServer{URL: Postgres(t)}).Query(t, "CREATE TABLE once (n int)")
	}
}

func TestPromotedReplicaLacksWhatItMissed(t *testing.T) {
	t.Parallel()
	primary := StartPostgres(t, Fast...)
	replica := primary.Replica(t)
	primary.Query(t, "CREATE TABLE t AS SELECT 1 AS n")
	replica.CatchUp(t, primary)
	replica.Lag(t)
	primary.Query(t, "INSERT INTO t VALUES (2)")
	primary.Kill()
	replica.Promote(t)
	primary.Start(t)
	for server, want := range map[*PostgresServer]int{primary: 2, replica: 1} {
		var got int
		if server.Query(t, "SELECT count(*) FROM t", &got); got != want {
			t.Errorf("%d rows, want %d", got, want)
		}
	}
}

func TestHungServerDiesWithTheTestBinary(t *testing.T) {
	t.Parallel()
	if os.Getenv("HOP_TEST_VICTIM") != "" {
		s := StartPostgres(t, Fast...)
		s.Hang(t)
		fmt.Println(s.Addr, s.dir)
		time.Sleep(time.Minute)
		return
	}
	postgresBin(t)
	Program(t, "pgrep")
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "HOP_TEST_VICTIM=1")
	out, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	var addr, dir string
	_, err = fmt.Fscan(bufio.NewReader(out), &addr, &dir)
	must(t, errors.Join(err, victim.Process.Kill()))
	_ = victim.Wait()
	_, _, err = net.SplitHostPort(addr)
	must(t, err)
	Eventually(t, func() error {
		if conn, err := net.Dial("tcp", addr); err == nil {
			return errors.Join(errors.New("the server still listens"), conn.Close())
		}
		if _, err := os.Stat(dir); err == nil {
			return errors.New("its folder is still there")
		}
		return nil
	})
}
