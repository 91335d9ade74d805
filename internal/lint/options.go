// Package lint runs synclint from end to end: it renders each revision,
// analyzes it, then locates, suppresses, compares and merges the findings.
package lint

import (
	"io"
	"time"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/git"
)

// Options says what to lint and how.
type Options struct {
	// Path narrows which roots are followed or, if it is a file, which findings
	// are reported. The repository is the one around it
	// or, if it is empty, around the current directory.
	Path string
	// Rules are the rules to run. Nil means synclint's own.
	Rules []*analyzer.Rule
	// Config is a configuration file that replaces each revision's own.
	Config string
	// Base is a revision whose merge base with HEAD is compared with the
	// working tree. If BaseIsExact is true, that revision itself is, so that a
	// shallow clone will do.
	Base        string
	BaseIsExact bool
	// Staged makes the head what Git has staged, in place of the working tree.
	Staged bool
	// Branch names the branch that the change will be merged into, where Base
	// does not.
	Branch string
	// DefaultBranch is the repository's default branch, if the caller knows it.
	DefaultBranch string
	// Cluster narrows the run to the clusters of that name.
	Cluster string
	// SkipFixes leaves Finding.Fix unset, for a format that does not show it.
	SkipFixes bool
	// GitAccess lets a partial clone fetch what it lacks from its own remote,
	// with or without Fetch. It may be nil.
	GitAccess *git.Access
	// Fetch allows remote sources to be downloaded.
	Fetch bool
	// CacheDir holds fetched sources and renders. Empty means the user's cache.
	CacheDir string
	// NoCache turns the render cache off. Fetched sources are still used.
	NoCache bool
	// Workers and Timeout bound rendering. Zero means one worker for each core,
	// and a minute for each source.
	Workers int
	Timeout time.Duration
	// Log receives diagnostics, and progress if it is a terminal. It may be nil.
	Log     io.Writer
	Verbose bool
}
