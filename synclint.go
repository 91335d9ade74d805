// Package synclint runs the linter from another Go program, with rules of that
// program's own beside synclint's. docs/extending.md shows how to write one.
package synclint

import (
	"context"
	"slices"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/cli"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/rules"
)

// Main runs the whole command line with extra rules added, and returns the exit
// status. It must be the first thing that a program does, because charts and
// kustomizations are rendered in further copies of the program.
func Main(extra ...*analyzer.Rule) int { return cli.MainWith(slices.Concat(rules.All(), extra)) }

// Options say what Lint checks. Each is the flag of that name of synclint lint.
type Options struct {
	// Path is a directory or a file of the repository. Empty means the
	// repository around the current directory.
	Path string
	// Base is a Git revision. If it is set, only what is new since is reported.
	Base string
	// Config is a configuration file that replaces the repository's own.
	Config string
	// Cluster narrows the run to one cluster.
	Cluster string
	// CacheDir keeps fetched sources and renders. Empty means the user's cache.
	CacheDir string
	// Fetch allows remote sources to be downloaded.
	Fetch bool
}

// A Report is the outcome of Lint. It has the fields of the JSON report, which
// docs/formats.md describes, and encodes as that report.
type Report = lint.Report

// A Finding is one of a Report's findings, traced to its file and line.
type Finding = lint.Finding

// Lint checks a repository with synclint's rules and the extra ones. A fault in
// the repository is a finding, and an error means that the check could not run.
//
// A program that calls Lint must begin with render.ServeIfWorker.
func Lint(ctx context.Context, opts Options, extra ...*analyzer.Rule) (*Report, error) {
	return lint.Run(ctx, lint.Options{
		Path: opts.Path, Base: opts.Base, Config: opts.Config, Cluster: opts.Cluster,
		CacheDir: opts.CacheDir, Fetch: opts.Fetch,
		Rules: slices.Concat(rules.All(), extra),
	})
}
