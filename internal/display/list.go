package display

import (
	"fmt"
	"strings"
)

// And joins items as prose, counting those beyond the first few: "a, b and c".
func And(items []string) string {
	const shown = 4
	if len(items) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return enumerate(items, " and ")
}

// Or joins all items as prose: "a, b or c".
func Or(items []string) string { return enumerate(items, " or ") }

func enumerate(items []string, last string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + last + items[len(items)-1]
}

// Some names the first few items and counts the rest: "a, b, c and 4 more".
func Some(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	}
	return strings.Join(items, ", ")
}
