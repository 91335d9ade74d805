package config

import (
	"fmt"
	"strings"
)

// suggest names the valid word that was probably meant, or else all of them.
func suggest(word string, valid []string) string {
	if best, ok := nearest(word, valid); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(valid, ", ")
}

// nearest returns the valid word that is closest to word, if it is close
// enough to be a slip, or one of the two begins with the other.
func nearest(word string, valid []string) (string, bool) {
	const longest = 100
	const shortestPrefix = 3
	if len(word) > longest {
		return "", false
	}
	word = strings.ToLower(word)
	best := ""
	least := longest
	for _, candidate := range valid {
		lower := strings.ToLower(candidate)
		d := distance(word, lower)
		sharesStart := strings.HasPrefix(lower, word) || strings.HasPrefix(word, lower)
		isAbbreviation := sharesStart && len(word) >= shortestPrefix
		isClose := isAbbreviation || d <= max(1, len(candidate)/3)
		if isClose && d < least {
			best = candidate
			least = d
		}
	}
	return best, best != ""
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
