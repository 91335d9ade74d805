package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synclint/synclint/internal/tree"
)

// unmatchedPaths returns a notice for each of a requirement's paths that matches
// no file, as a misspelt path would switch the requirement off unseen.
func (r *revision) unmatchedPaths() []string {
	var notices []string
	for _, requirement := range r.config.Policy.Require {
		for _, pattern := range requirement.Paths {
			pattern = strings.TrimPrefix(pattern, "!")
			matches := func(name string) bool { return tree.Matches([]string{pattern}, name) }
			notice := fmt.Sprintf("a requirement names the path %s, which matches no file", pattern)
			if !slices.Contains(notices, notice) && !slices.ContainsFunc(r.repository.Tree.Paths(), matches) {
				notices = append(notices, notice)
			}
		}
	}
	return notices
}
