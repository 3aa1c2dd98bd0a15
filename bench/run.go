package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// Run is one scenario in progress. Like testing.T, it ends the scenario on a
// failure and cleans up afterwards, so it can be given to package testserver.
type Run struct {
	Ctx context.Context // ends on an interrupt

	name     string
	dir      string
	results  *table
	cleanups []func()
}

func (r *Run) do(scenario func(*Run)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			for _, cleanup := range slices.Backward(r.cleanups) {
				cleanup()
			}
		}()
		r.Must(os.Mkdir(r.dir, 0o700))
		r.Cleanup(func() { _ = os.RemoveAll(r.dir) })
		scenario(r)
	}()
	<-done
}

// Helper is here for testserver.TB.
func (r *Run) Helper() {}

// Cleanup registers a function to call when the scenario ends.
func (r *Run) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }

// Fatalf fails the scenario and ends the calling goroutine.
func (r *Run) Fatalf(format string, args ...any) {
	r.results.fail(fmt.Errorf("%s failed: %s", r.name, fmt.Sprintf(format, args...)))
	runtime.Goexit()
}

// Skipf fails the scenario too: a figure that is missing must not look met.
func (r *Run) Skipf(format string, args ...any) { r.Fatalf(format, args...) }

// Must fails the scenario if err is not nil.
func (r *Run) Must(err error) {
	if err != nil {
		r.Fatalf("%v", err)
	}
}

// Logf reports progress.
func (r *Run) Logf(format string, args ...any) { log.Printf("  "+format, args...) }

// Size scales a number of links, rows or clicks.
func (r *Run) Size(n int) int { return max(1, int(float64(n)**scale)) }

// Seconds scales the length of a measurement, in the whole seconds that wrk takes.
func (r *Run) Seconds(n int) time.Duration { return time.Duration(r.Size(n)) * time.Second }

// Dir makes an empty folder that lasts until the scenario ends.
func (r *Run) Dir() string {
	dir, err := os.MkdirTemp(r.dir, "")
	r.Must(err)
	return dir
}

// File writes a file that lasts until the scenario ends, and returns its path.
func (r *Run) File(name string, content []byte) string {
	path := filepath.Join(r.Dir(), name)
	r.Must(os.WriteFile(path, content, 0o600))
	return path
}

// Alternate takes the measurements in turn, round after round, so that a
// machine that changes pace affects them alike. It returns each one's results.
func Alternate[T any](measurements ...func() T) [][]T {
	results := make([][]T, len(measurements))
	for range *rounds {
		for i, measure := range measurements {
			results[i] = append(results[i], measure())
		}
	}
	return results
}

// Median returns the median of figures.
func Median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// MedianOf returns the median of one figure of some results.
func MedianOf[T any](results []T, figure func(T) float64) float64 {
	figures := make([]float64, len(results))
	for i, result := range results {
		figures[i] = figure(result)
	}
	return Median(figures)
}

// Timed returns the seconds that f takes.
func Timed(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}
