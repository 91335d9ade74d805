package cluster

import "math/bits"

// A Speller finds, among many names, those that another name Misspells. It
// rules nearly all of them out by two machine words, without an edit distance.
type Speller struct{ entries []spelling }

type spelling struct {
	name string
	// letters is the name without its digits.
	letters string
	// counts has a bit for each letter that occurs, and another if it occurs
	// twice. One edit changes at most two bits.
	counts uint64
}

func spellingOf(name string) spelling {
	s := spelling{name: name, letters: withoutDigits(name)}
	for _, letter := range []byte(s.letters) {
		once := uint64(1) << (letter % 32)
		if s.counts&once != 0 {
			s.counts |= once << 32
		}
		s.counts |= once
	}
	return s
}

// NewSpeller prepares the candidates.
func NewSpeller(candidates []string) *Speller {
	entries := make([]spelling, len(candidates))
	for i, name := range candidates {
		entries[i] = spellingOf(name)
	}
	return &Speller{entries}
}

// Near returns the candidates that a name Misspells, in their order.
func (s *Speller) Near(name string) []string {
	const mostBits = 4 // for two edits
	wanted := spellingOf(name)
	var near []string
	for i := range s.entries {
		e := &s.entries[i]
		mayBeNear := bits.OnesCount64(e.counts^wanted.counts) <= mostBits && e.letters != wanted.letters
		if mayBeNear && Misspells(name, e.name) {
			near = append(near, e.name)
		}
	}
	return near
}
