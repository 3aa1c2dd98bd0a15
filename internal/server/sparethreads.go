package server

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/prometheus/procfs"

	"hop/internal/job"
)

const (
	spareThreadCount = 4
	diskCheckEvery   = 200 * time.Millisecond
	// The disk counts as busy from this many bytes read between two checks, which is fifty of SQLite's pages.
	busyDiskBytes = 50 * 4096
	// spareThreadsStay is how long they are kept after that, since each change stops all goroutines for a moment.
	spareThreadsStay = 10 * time.Second
)

// spareThreads lets more goroutines run at once than there are cores, while hop reads the disk.
//
// Go is slow to give away the turn of a thread that waits for the disk. With a SQLite file that is larger
// than memory, a core would stand idle while taps queued. At other times more threads would only cost CPU.
type spareThreads struct {
	bytesRead uint64
	busyAt    time.Time
}

// addThreadsForTheDisk starts spareThreads, unless GOMAXPROCS is set or the system does not count reads.
func (p *process) addThreadsForTheDisk() {
	if _, err := diskBytesRead(); err == nil && os.Getenv("GOMAXPROCS") == "" {
		p.background(new(spareThreads).run)
	}
}

func diskBytesRead() (uint64, error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	counts, err := self.IO()
	return counts.ReadBytes, err
}

func (s *spareThreads) run(ctx context.Context) {
	added := false
	adjust := func(context.Context) error {
		bytesRead, err := diskBytesRead()
		if err != nil {
			return err
		}
		wanted := s.areWanted(bytesRead, time.Now())
		if wanted && !added {
			runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreadCount)
		}
		if added && !wanted {
			runtime.SetDefaultGOMAXPROCS()
		}
		added = wanted
		return nil
	}
	job.Job{Name: "spare threads", Wait: job.Every(diskCheckEvery), Do: adjust}.Repeat(ctx)
}

// areWanted takes the bytes that the process has read from the disk so far.
func (s *spareThreads) areWanted(bytesRead uint64, now time.Time) bool {
	// The first count is that of loading the program.
	if s.bytesRead != 0 && bytesRead-s.bytesRead >= busyDiskBytes {
		s.busyAt = now
	}
	s.bytesRead = bytesRead
	return now.Sub(s.busyAt) < spareThreadsStay
}
