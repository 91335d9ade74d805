package cluster

import (
	"strings"

	"github.com/hbollon/go-edlib"
)

// Misspells reports whether a name that resolves to nothing is likely a slip
// for a candidate: it differs by one edit or swap, or by two from 16 characters.
// Names under 5 characters, and names that differ only in digits, are too often
// distinct on purpose.
func Misspells(name, candidate string) bool {
	const shortest, long = 5, 16
	length := max(len(name), len(candidate))
	allowed := 1
	if length >= long {
		allowed = 2
	}
	shorter := min(len(name), len(candidate))
	if length < shortest || length-shorter > allowed || withoutDigits(name) == withoutDigits(candidate) {
		return false
	}
	return edlib.OSADamerauLevenshteinDistance(name, candidate) <= allowed
}

func withoutDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, s)
}
