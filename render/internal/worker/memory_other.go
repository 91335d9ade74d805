//go:build !linux

package worker

import (
	"fmt"
	"os"
	"runtime/metrics"
	"time"
)

// limitMemory ends the process once its heap passes a size. Only Linux counts
// mapped memory against RLIMIT_DATA.
func limitMemory(bytes uint64) {
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(50 * time.Millisecond) {
			metrics.Read(heap)
			if heap[0].Value.Uint64() > bytes {
				fmt.Fprintln(os.Stderr, "out of memory")
				os.Exit(2)
			}
		}
	}()
}
