// Package startup keeps the garbage collector from running while the program
// starts. Kubernetes' packages allocate several megabytes to initialise themselves,
// and none of that is garbage. Go initialises this package before them, because
// it imports none of them and its path sorts before theirs.
package startup

import "runtime/debug"

// At this percentage, the first collection waits for a heap of 16 MB.
var _ = debug.SetGCPercent(400)
