package fault

import (
	"crypto/sha256"
	"sync"
)

// A Memo keeps what has been worked out from a document, because most objects
// recur in several clusters and in both revisions. The zero value is ready, and
// safe for concurrent use.
type Memo[T any] struct {
	results sync.Map // from a digest to a func() T
}

// Of returns the result for a document, and computes it if it is the first.
func (m *Memo[T]) Of(document []byte, compute func() T) T {
	digest := sha256.Sum256(document)
	result, ok := m.results.Load(digest)
	if !ok {
		result, _ = m.results.LoadOrStore(digest, sync.OnceValue(compute))
	}
	return result.(func() T)()
}
