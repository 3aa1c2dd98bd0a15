package redirect

import (
	"io"
	"iter"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// conn is a TCP connection that does without what the standard one spends on
// each request. It joins the runtime's poller only once it has to wait, never
// reads a socket that it left empty before its last reply, and moves its timers
// at most once a second. A deadline is looked at only when a wait begins, and a
// half-close that comes with a later, whole request may go unseen until then.
type conn struct {
	fd      int
	local   net.Addr
	peer    net.TCPAddr // without its port
	in, out direction
	closed  atomic.Bool

	join sync.Once
	file *os.File // owns fd once the connection has joined the poller

	drained bool        // the last read left no bytes behind
	replied atomic.Bool // a write has followed it
	arrival func() (error, bool)
	stop    func()
}

// direction is the state of reading, or of writing.
type direction struct {
	sync.Mutex              // held while fd is in use
	wanted     atomic.Int64 // the deadline in Unix nanoseconds, or 0
	armed      int64
}

func newConn(fd int, local net.Addr, peer netip.Addr) *conn {
	return &conn{fd: fd, local: local, peer: net.TCPAddr{IP: peer.AsSlice()}}
}

func (c *conn) Read(b []byte) (int, error) {
	c.in.Lock()
	defer c.in.Unlock()
	// A close that came with the last bytes ends no wait. Only a reply does, by the reset that it draws.
	for wait := c.replied.Swap(false) && c.drained; !c.closed.Load(); wait = true {
		if wait {
			if err := c.awaitInput(); err != nil {
				return 0, err
			}
		}
		n, errno := c.call(unix.SYS_RECVFROM, b, 0)
		switch c.drained = n > 0 && n < len(b); {
		case errno == unix.EAGAIN:
		case errno != 0:
			return 0, os.NewSyscallError("read", errno)
		case n == 0 && len(b) > 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
	return 0, net.ErrClosed
}

// awaitInput waits until something may have arrived. RawConn.Read forgets what
// came before it was called, so one call is kept going from wait to wait.
func (c *conn) awaitInput() error {
	c.in.arm(c.polled().SetReadDeadline)
	if c.arrival == nil {
		c.arrival, c.stop = iter.Pull(func(yield func(error) bool) {
			raw, _ := c.file.SyscallConn() // fails only for a nil file
			for {
				if err := raw.Read(func(uintptr) bool { return !yield(nil) }); err == nil || !yield(err) {
					return
				}
			}
		})
	}
	err, _ := c.arrival()
	return err
}

func (c *conn) Write(b []byte) (done int, err error) {
	c.out.Lock()
	defer c.out.Unlock()
	if c.closed.Load() {
		return 0, net.ErrClosed
	}
	c.replied.Store(true)
	done, errno := c.call(unix.SYS_SENDTO, b, unix.MSG_NOSIGNAL)
	if errno != 0 && errno != unix.EAGAIN {
		return 0, os.NewSyscallError("write", errno)
	}
	if done == len(b) {
		return done, nil
	}
	c.out.arm(c.polled().SetWriteDeadline)
	n, err := c.file.Write(b[done:])
	return done + n, err
}

// call does not tell the scheduler, as a socket that never blocks allows.
func (c *conn) call(trap uintptr, b []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(trap, uintptr(c.fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

func (c *conn) polled() *os.File {
	c.join.Do(func() { c.file = os.NewFile(uintptr(c.fd), "connection") })
	return c.file
}

// Close waits for a Read or Write under way, since fd may be reused at once.
func (c *conn) Close() error {
	if c.closed.Swap(true) {
		return net.ErrClosed
	}
	for _, d := range [...]*direction{&c.in, &c.out} {
		if !d.TryLock() {
			_ = unix.Shutdown(c.fd, unix.SHUT_RDWR) // ends its wait
			d.Lock()
		}
		d.Unlock()
	}
	if c.stop != nil {
		c.stop()
	}
	if c.file != nil {
		return c.file.Close()
	}
	return unix.Close(c.fd)
}

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return &c.peer }

func (c *conn) SetReadDeadline(t time.Time) error  { return c.in.want(t) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.out.want(t) }

func (c *conn) SetDeadline(t time.Time) error {
	_ = c.in.want(t)
	return c.out.want(t)
}

func (d *direction) want(deadline time.Time) error {
	if deadline.IsZero() {
		d.wanted.Store(0)
	} else {
		d.wanted.Store(deadline.UnixNano())
	}
	return nil
}

// arm sets the wanted deadline, unless the one in force is near enough.
func (d *direction) arm(set func(time.Time) error) {
	wanted := d.wanted.Load()
	if wanted >= d.armed && wanted-d.armed < int64(time.Second) {
		return
	}
	var deadline time.Time
	if d.armed = wanted; wanted != 0 {
		deadline = time.Unix(0, wanted)
	}
	_ = set(deadline) // if the poller refused the connection, the wait fails too
}
