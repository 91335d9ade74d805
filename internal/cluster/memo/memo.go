// Package memo keeps what has been worked out from a document, because most
// objects recur in several clusters and in both revisions.
package memo

import (
	"crypto/sha256"
	"sync"
	"sync/atomic"
)

// capacity bounds a Memo in a program that checks one repository after another.
const capacity = 50_000

// A Memo maps the content of documents to results, which callers must not
// change. The zero value is ready, and safe for concurrent use.
type Memo[T any] struct {
	results sync.Map // from a digest to a func() T
	added   atomic.Int64
}

// Of returns the result for a document, and computes it if there is none yet.
func (m *Memo[T]) Of(document []byte, compute func() T) T {
	digest := sha256.Sum256(document)
	result, ok := m.results.Load(digest)
	if !ok {
		if m.added.Add(1)%capacity == 0 {
			m.results.Clear()
		}
		result, _ = m.results.LoadOrStore(digest, sync.OnceValue(compute))
	}
	return result.(func() T)()
}
