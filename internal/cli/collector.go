package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Most of what a run allocates stays in use to its end, so each collection costs
// much and frees little. These pace the garbage collector.
const (
	// firstCollection is the memory in use at which it first runs. Most runs never get there.
	firstCollection = 420 << 20
	// targetHeap is what the heap may grow to between collections, within these
	// percentages of what is in use.
	targetHeap = 380 << 20
	minGrowth  = 50
	maxGrowth  = 200
)

// paceCollector collects rarely while the heap is small, and often once it is large.
func paceCollector() {
	debug.SetGCPercent(-1)
	usualLimit := debug.SetMemoryLimit(firstCollection)
	afterEachCollection(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		inUse := max(int64(live[0].Value.Uint64()), 1)
		growth := (targetHeap - inUse) * 100 / inUse
		debug.SetGCPercent(int(min(max(growth, minGrowth), maxGrowth)))
		debug.SetMemoryLimit(usualLimit)
	})
}

// afterEachCollection calls f whenever a collection has freed a piece of garbage
// that is made for the purpose.
func afterEachCollection(f func()) {
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		f()
		afterEachCollection(f)
	}, struct{}{})
}
