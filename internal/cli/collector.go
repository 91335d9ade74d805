package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Most of what a run allocates stays in use to its end, so each collection costs
// much and frees little. These pace the garbage collector.
const (
	// leastLimit is the memory that a run may take without a collection. Most runs
	// never get there.
	leastLimit = 500 << 20
	// headroom is what a larger run may take beyond its live heap, in percent.
	headroom = 80
)

// paceCollector collects only at a memory limit, and raises that as the live heap
// grows. It may learn of a collection late, which then costs time and not memory.
func paceCollector() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(leastLimit)
	afterEachCollection(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		inUse := int64(live[0].Value.Uint64())
		debug.SetMemoryLimit(max(leastLimit, inUse+inUse*headroom/100))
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
