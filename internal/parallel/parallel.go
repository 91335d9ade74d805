// Package parallel spreads the turns of a loop over goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls f with each index below count, on at most width goroutines, and waits.
// A goroutine takes one index after another, because growing a new stack for each
// is costly.
func For(count, width int, f func(i int)) {
	var wg sync.WaitGroup
	var taken atomic.Int64
	for range min(count, width) {
		wg.Go(func() {
			for i := int(taken.Add(1)) - 1; i < count; i = int(taken.Add(1)) - 1 {
				f(i)
			}
		})
	}
	wg.Wait()
}
