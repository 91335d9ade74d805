package job

import (
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/synclint/synclint/internal/tree"
	"github.com/synclint/synclint/internal/yamldoc"
)

// IgnoreRules reads every file of a name in a tree, and then extra, in the
// syntax of .gitignore. It returns nil if they hold no pattern.
func IgnoreRules(t *tree.Tree, fileName, extra string) func(name string) bool {
	var patterns []gitignore.Pattern
	add := func(text []byte, domain []string) {
		for _, line := range yamldoc.Lines(text) {
			if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
				patterns = append(patterns, gitignore.ParsePattern(line, domain))
			}
		}
	}
	files := slices.DeleteFunc(slices.Clone(t.Paths()), func(name string) bool { return path.Base(name) != fileName })
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range files {
		text, _ := t.ReadFile(name) // An unreadable file ignores nothing.
		parts := strings.Split(name, "/")
		add(text, parts[:len(parts)-1])
	}
	add([]byte(extra), nil)
	if len(patterns) == 0 {
		return nil
	}
	matcher := gitignore.NewMatcher(patterns)
	return func(name string) bool { return matcher.Match(strings.Split(name, "/"), false) }
}

type gitIgnoreKey struct{ tree *tree.Tree }

// GitIgnores reports whether a .gitignore of the checkout matches a file, which need not exist.
func (e *Env) GitIgnores(name string) bool {
	ignored := Memo(e, gitIgnoreKey{e.Tree}, func() func(string) bool { return IgnoreRules(e.Tree, ".gitignore", "") })
	return ignored != nil && ignored(name)
}
