package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"hop/internal/testserver"
)

// Cores says where a process may run.
type Cores string

// A server's CPU for each request is comparable only when it has a core to
// itself and the load comes from another.
const (
	AnyCore    Cores = ""
	ServerCore Cores = "0"
	LoadCore   Cores = "1"
)

// Command prepares a program that is asked to stop on an interrupt. hop's
// settings in the caller's environment are kept from it.
func (r *Run) Command(cores Cores, argv ...string) *exec.Cmd {
	if cores != AnyCore {
		argv = append([]string{testserver.Program(r, "taskset"), "-c", string(cores)}, argv...)
	}
	cmd := exec.CommandContext(r.Ctx, argv[0], argv[1:]...)
	cmd.Dir = r.dir
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HOP_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

// Process is a running server.
type Process struct {
	Addr string // where it serves redirects

	run    *Run
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start starts a server, and waits until it listens on addr. It is stopped
// when the scenario ends.
func (r *Run) Start(cmd *exec.Cmd, addr string) *Process {
	p := &Process{Addr: addr, run: r, cmd: cmd, log: filepath.Join(r.Dir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	r.Must(err)
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	r.Must(cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	r.Cleanup(p.Stop)
	p.await(func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return p
}

func (p *Process) await(ready func() error) {
	testserver.Eventually(p.run, func() error {
		select {
		case <-p.exited:
			log, _ := os.ReadFile(p.log)
			p.run.Fatalf("%s exited:\n%s", p.cmd, log)
		default:
		}
		return ready()
	})
}

// Stop lets the server drain and waits for it to exit.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(30 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// CPU returns the seconds of user and system time that the server has used.
func (p *Process) CPU() float64 {
	stat, err := p.proc().Stat()
	p.run.Must(err)
	return stat.CPUTime()
}

// Memory returns the server's resident megabytes, now and at their peak.
func (p *Process) Memory() (now, peak float64) {
	status, err := p.proc().NewStatus()
	p.run.Must(err)
	return float64(status.VmRSS) / 1e6, float64(status.VmHWM) / 1e6
}

// ResetPeak makes Memory forget the peak so far.
func (p *Process) ResetPeak() {
	p.run.Must(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.cmd.Process.Pid), []byte("5"), 0))
}

func (p *Process) proc() procfs.Proc {
	proc, err := procfs.NewProc(p.cmd.Process.Pid)
	p.run.Must(err)
	return proc
}
