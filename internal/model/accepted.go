package model

import (
	"crypto/sha256"
	"slices"
	"sync"
)

// Accepted remembers which documents a schema has accepted, also in earlier runs,
// so that a pull request pays only for checking the objects that it changes. It is
// safe for concurrent use. A nil *Accepted remembers nothing.
type Accepted struct {
	// earlier is what Encode returned in an earlier run.
	earlier []byte

	mu    sync.Mutex
	known map[acceptance]bool
	added []byte
}

// An acceptance is the start of a hash of a schema's name and a document.
type acceptance [acceptanceSize]byte

const (
	acceptanceSize = 16
	maxAcceptances = 100_000
)

// DecodeAccepted undoes Encode. Without data it returns an empty set.
func DecodeAccepted(data []byte) *Accepted {
	a := &Accepted{earlier: data, known: make(map[acceptance]bool, len(data)/acceptanceSize)}
	for ; len(data) >= acceptanceSize; data = data[acceptanceSize:] {
		a.known[acceptance(data)] = true
	}
	return a
}

// Check calls accepts, unless that has returned true for the same schema and
// document before. schema is any text that tells the schema from all others.
func (a *Accepted) Check(schema string, document []byte, accepts func() bool) {
	if a == nil {
		accepts()
		return
	}
	digest := sha256.Sum256(document)
	sum := sha256.Sum256(append(digest[:], schema...))
	key := acceptance(sum[:])
	if !a.has(key) && accepts() {
		a.add(key)
	}
}

func (a *Accepted) has(key acceptance) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.known[key]
}

func (a *Accepted) add(key acceptance) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.known[key] {
		a.known[key] = true
		a.added = append(a.added, key[:]...)
	}
}

// Encode returns the newest entries, or nil if none has been added.
func (a *Accepted) Encode() []byte {
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.added) == 0 {
		return nil
	}
	all := slices.Concat(a.added, a.earlier)
	return all[:min(len(all), maxAcceptances*acceptanceSize)]
}
