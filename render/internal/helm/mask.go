package helm

import (
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// maskDifferences replaces the words in which two renders of a template differ
// by model.Varying, so that they reach no finding and no fingerprint.
func maskDifferences(first, second string) string {
	if first == second {
		return first
	}
	a := strings.Split(first, "\n")
	b := strings.Split(second, "\n")
	if len(a) != len(b) {
		return first
	}
	if slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))) {
		return min(first, second) // Only the order varies.
	}
	for i := range a {
		if a[i] != b[i] {
			a[i] = maskLine(a[i], b[i])
		}
	}
	return strings.Join(a, "\n")
}

func maskLine(a, b string) string {
	var start, tail int
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for tail < min(len(a), len(b))-start && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	end := len(a) - tail
	if strings.Contains(a[start:end], ": ") && !strings.Contains(a[:start], ": ") {
		return a // The key varies, and masking would merge it with its value.
	}
	// Two random words may begin or end alike by chance.
	const boundaries = " \"'-,[]{}"
	start = strings.LastIndexAny(a[:start], boundaries) + 1
	if next := strings.IndexAny(a[end:], boundaries); next >= 0 {
		return a[:start] + model.Varying + a[end+next:]
	}
	return a[:start] + model.Varying
}
