package render

import (
	"fmt"

	"github.com/synclint/synclint/internal/tree"
)

// Open returns the repository whose top is dir, ready to be rendered. It runs
// no Git and reads no configuration, so a source means this directory only if
// its paths exist here, or if the caller adds its URL to the result's URLs.
func Open(dir string) (Repository, error) {
	names, err := tree.List(dir)
	if err != nil {
		return Repository{}, fmt.Errorf("open the repository: %w", err)
	}
	return Repository{Tree: tree.Checkout(dir, names, nil), Branches: []string{"main", "master"}}, nil
}
