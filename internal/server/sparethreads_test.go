package server

import (
	"testing"
	"time"
)

func TestSpareThreadsComeAndGoWithReadsOfTheDisk(t *testing.T) {
	const loaded = 80 << 20
	var threads spareThreads
	start := time.Now()
	for _, step := range []struct {
		what      string
		after     time.Duration
		bytesRead uint64
		wanted    bool
	}{
		{"the program is loaded", 0, loaded, false},
		{"one page is read", time.Second, loaded + 4096, false},
		{"many pages are read", 2 * time.Second, loaded + 1<<20, true},
		{"the reads pause", 5 * time.Second, loaded + 1<<20, true},
		{"the reads have stopped", time.Minute, loaded + 1<<20, false},
	} {
		if got := threads.areWanted(step.bytesRead, start.Add(step.after)); got != step.wanted {
			t.Errorf("when %s, spare threads are wanted: %v", step.what, got)
		}
	}
}
