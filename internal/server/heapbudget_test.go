package server

import "testing"

func TestTheHeapDoublesOnlyWhileThatFitsItsBudget(t *testing.T) {
	const mib = 1 << 20
	budget := heapBudget{bytes: 400 * mib}
	for live, want := range map[uint64]int{0: 100, 200 * mib: 100, 250 * mib: 60, 380 * mib: 20, 8000 * mib: 10} {
		if got := budget.gcPercent(live); got != want {
			t.Errorf("with %d MiB in use it may grow by %d%%, want %d%%", live/mib, got, want)
		}
	}
}
