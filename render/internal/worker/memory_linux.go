package worker

import "syscall"

// limitMemory makes allocations fail beyond a size. The runtime's own limit is
// only a hint to the collector.
func limitMemory(bytes uint64) {
	// This fails only where a lower limit is in force already.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: bytes, Max: bytes})
}
