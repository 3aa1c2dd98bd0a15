package campaign

import (
	"cmp"
	"io"
	"log/slog"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"hop/internal/account"
	"hop/internal/table"
)

// File is a customer file, held without a name until it is closed.
type File struct {
	scratch *table.Scratch
	digest  []byte
	// read is the bytes that passes over it have read.
	read atomic.Int64
}

// Accepts says, before a file of that size is sent, whether Receive would take it.
func (s *Service) Accepts(c account.Caller, size int64) error {
	return cmp.Or(c.Need(account.Writer), fileError(table.CheckSize(size)))
}

// Receive takes in a file from a caller who may make campaigns.
func (s *Service) Receive(c account.Caller, r io.Reader) (*File, error) {
	if err := s.Accepts(c, 0); err != nil {
		return nil, err
	}
	// The digest tells one sender's files apart; nobody gains by forging it.
	digest := xxhash.New()
	scratch, err := table.Spool(io.TeeReader(r, digest))
	if err != nil {
		return nil, fileError(err)
	}
	return &File{scratch: scratch, digest: digest.Sum(nil)}, nil
}

// Close discards the file.
func (f *File) Close() {
	if err := f.scratch.Close(); err != nil {
		slog.Warn("closing a customer file", "error", err)
	}
}

// Progress is how far Create and then Result.Write have got, from 0 to 1. Each
// reads the file once. It may be called while they run.
func (f *File) Progress() float64 {
	return min(1, float64(f.read.Load())/float64(max(1, 2*f.scratch.Reader().Size())))
}

func (f *File) reader() *io.SectionReader {
	whole := f.scratch.Reader()
	return io.NewSectionReader(countingReader{whole, &f.read}, 0, whole.Size())
}

type countingReader struct {
	file  io.ReaderAt
	count *atomic.Int64
}

func (r countingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.file.ReadAt(p, offset)
	r.count.Add(int64(n))
	return n, err
}
