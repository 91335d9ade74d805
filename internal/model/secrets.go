package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a Secret's value in all output.
const Masked = "<secret>"

// Secrets collects the values that rendering carried out of Secrets, into
// variables and chart values, so that no report shows them. The zero value is
// ready, and safe for concurrent use.
type Secrets struct {
	mu       sync.Mutex
	values   map[string]bool
	replacer *strings.Replacer
}

// Add records a value. Masking a very short one or a boolean would garble
// messages and hide nothing.
func (s *Secrets) Add(value string) {
	if value = strings.TrimSpace(value); len(value) < 4 || value == "true" || value == "false" || IsUnknown(value) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	if !s.values[value] {
		quoted, _ := json.Marshal(value) // Strings always encode.
		s.values[value], s.values[string(quoted[1:len(quoted)-1])], s.replacer = true, true, nil
	}
}

// In reports whether text holds a recorded value, as it is or within JSON.
func (s *Secrets) In(text []byte) bool { return s.Mask(string(text)) != string(text) }

// Mask replaces every recorded value in text.
func (s *Secrets) Mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 {
		return text
	}
	if s.replacer == nil {
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
		var pairs []string
		for _, value := range slices.SortedFunc(maps.Keys(s.values), longestFirst) {
			pairs = append(pairs, value, Masked)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}
