package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Masked stands in for a Secret's value in all output.
const Masked = "<secret>"

// Secrets collects the values that rendering carried out of Secrets, into
// variables and chart values, so that no report shows them. The zero value is
// ready, and safe for concurrent use.
type Secrets struct {
	mu      sync.Mutex
	values  map[string]bool
	ordered []string
}

// Add records a value. Masking a very short one or a boolean would garble
// messages and hide nothing.
func (s *Secrets) Add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < 4 || value == "true" || value == "false" || IsUnknown(value) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	if !s.values[value] {
		quoted, _ := json.Marshal(value) // Strings always encode.
		s.values[value] = true
		s.values[string(quoted[1:len(quoted)-1])] = true
	}
}

// In reports whether text holds a recorded value, as it is or within JSON.
func (s *Secrets) In(text []byte) bool {
	return slices.ContainsFunc(s.sorted(), func(value string) bool { return bytes.Contains(text, []byte(value)) })
}

// IsEmpty reports whether no value is recorded.
func (s *Secrets) IsEmpty() bool { return len(s.sorted()) == 0 }

// Within lists the recorded values that text holds.
func (s *Secrets) Within(text string) []string {
	var found []string
	for _, value := range s.sorted() {
		if strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	return found
}

// Mask replaces every recorded value in text. A short one inside a longer word
// is a coincidence, and masking it would give the value away.
func (s *Secrets) Mask(text string) string {
	const short = 12
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for _, value := range s.sorted() {
		for from := 0; strings.Contains(text[from:], value); {
			start := from + strings.Index(text[from:], value)
			from = start + len(value)
			standsAlone := !inWord(start-1) && !inWord(from)
			if len(value) >= short || standsAlone {
				text = text[:start] + Masked + text[from:]
				from = start + len(Masked)
			}
		}
	}
	return text
}

// sorted returns the values, the longest first.
func (s *Secrets) sorted() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ordered) != len(s.values) {
		s.ordered = slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	}
	return s.ordered
}
