package redirect

import (
	"context"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listen opens the public port. Its connections spend less time in the runtime
// than the standard ones, which matters when a request takes ten microseconds.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: noProbes, Control: func(_, _ string, raw syscall.RawConn) error {
		// Accept a connection only when its first bytes are there to read.
		return raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1) })
	}}
	config.SetMultipathTCP(false)
	l, err := config.Listen(ctx, "tcp", address)
	return listener{l}, err
}

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: accepted}
	c.in.step, c.out.step = c.in.receive, c.out.send
	c.raw, err = accepted.(*net.TCPConn).SyscallConn()
	return c, err
}

// conn calls the kernel without telling the scheduler, as a socket that never
// blocks allows, and moves its timers at most once a second.
type conn struct {
	net.Conn
	raw     syscall.RawConn
	in, out direction
}

// direction is the state of reading, or of writing.
type direction struct {
	wanted atomic.Int64 // the deadline in Unix nanoseconds, or 0
	armed  int64

	step  func(fd uintptr) (finished bool)
	bytes []byte
	done  int
	errno syscall.Errno
}

func (d *direction) want(deadline time.Time) error {
	if deadline.IsZero() {
		d.wanted.Store(0)
	} else {
		d.wanted.Store(deadline.UnixNano())
	}
	return nil
}

// prepare returns a deadline to set, unless the one in force is near enough.
func (d *direction) prepare(b []byte) (deadline time.Time, move bool) {
	d.bytes, d.done, d.errno = b, 0, 0
	wanted := d.wanted.Load()
	if wanted >= d.armed && wanted-d.armed < int64(time.Second) {
		return deadline, false
	}
	if d.armed = wanted; wanted != 0 {
		deadline = time.Unix(0, wanted)
	}
	return deadline, true
}

func (d *direction) call(trap, fd, flags uintptr) {
	rest := d.bytes[d.done:]
	for d.errno = unix.EINTR; d.errno == unix.EINTR; {
		var n uintptr
		if n, _, d.errno = unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(rest))), uintptr(len(rest)), flags, 0, 0); d.errno == 0 {
			d.done += int(n)
		}
	}
}

func (d *direction) receive(fd uintptr) bool {
	d.call(unix.SYS_RECVFROM, fd, 0)
	return d.errno != unix.EAGAIN
}

func (d *direction) send(fd uintptr) bool {
	for d.errno = 0; d.errno == 0 && d.done < len(d.bytes); {
		d.call(unix.SYS_SENDTO, fd, unix.MSG_NOSIGNAL)
	}
	return d.errno != unix.EAGAIN
}

func (d *direction) result(op string, err error) (int, error) {
	if d.bytes = nil; err == nil && d.errno != 0 {
		err = os.NewSyscallError(op, d.errno)
	}
	return d.done, err
}

func (c *conn) Read(b []byte) (int, error) {
	if deadline, move := c.in.prepare(b); move {
		_ = c.Conn.SetReadDeadline(deadline) // on a closed connection, the read fails too
	}
	n, err := c.in.result("read", c.raw.Read(c.in.step))
	if n == 0 && err == nil && len(b) > 0 {
		err = io.EOF
	}
	return n, err
}

func (c *conn) Write(b []byte) (int, error) {
	if deadline, move := c.out.prepare(b); move {
		_ = c.Conn.SetWriteDeadline(deadline)
	}
	return c.out.result("write", c.raw.Write(c.out.step))
}

func (c *conn) SetReadDeadline(t time.Time) error  { return c.in.want(t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.out.want(t) }

func (c *conn) SetDeadline(t time.Time) error {
	_ = c.in.want(t)
	return c.out.want(t)
}
