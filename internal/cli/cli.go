// Package cli is the command line: one file for each command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/synclint/synclint/analyzer"
	"github.com/synclint/synclint/internal/display"
	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/report"
	"github.com/synclint/synclint/render"
	"github.com/synclint/synclint/rules"
)

// The exit statuses.
const (
	exitPassed      = 0
	exitFindings    = 1
	exitCannotRun   = 2
	exitInterrupted = 130
)

// errFindings ends a command that has run, and has reported why it fails.
var errFindings = errors.New("the check failed")

// Main runs the program and returns its exit status.
func Main() int { return MainWith(rules.All()) }

// MainWith is Main with another set of rules.
func MainWith(set []*analyzer.Rule) int {
	render.ServeIfWorker()
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	return Run(withRuleSet(ctx, set), os.Args[1:], os.Stdout, os.Stderr)
}

// Run runs one command line.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "synclint",
		Short:         "Predict what Argo CD, Flux and OLM will make of a repository, and what will go wrong",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		lintCommand(),
		diffCommand(),
		fetchCommand(),
		renderCommand(),
		explainCommand(),
		rootsCommand(),
		actionCommand(),
		initCommand(),
		rulesCommand(),
		versionCommand(),
	)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitPassed
	case errors.Is(err, errFindings):
		return exitFindings
	case ctx.Err() != nil:
		return exitInterrupted
	default:
		for line := range strings.Lines(err.Error()) {
			if strings.TrimSpace(line) != "" {
				say(stderr, strings.TrimSuffix(line, "\n"))
			}
		}
		return exitCannotRun
	}
}

// say writes a diagnostic, which may hold text from the repository.
func say(w io.Writer, line string) {
	fmt.Fprintln(w, "synclint:", report.Disarm(display.Line(line)))
}

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// repositoryFlags adds the flags of every command that renders. The returned
// function gives the options for a command line, whose first argument is PATH.
func repositoryFlags(cmd *cobra.Command) func(args []string) lint.Options {
	var opts lint.Options
	flags := cmd.Flags()
	flags.StringVar(&opts.Config, "config", "", "read the configuration from `FILE`")
	flags.StringVar(&opts.Cluster, "cluster", "", "look only at the cluster called `NAME`")
	flags.StringVar(&opts.CacheDir, "cache-dir", "", "keep fetched sources and renders in `DIR`")
	flags.BoolVar(&opts.NoCache, "no-cache", false, "neither read nor write cached renders")
	flags.BoolVarP(&opts.Verbose, "verbose", "v", false, "show where the time goes")
	if cmd.Name() != "fetch" {
		flags.BoolVar(&opts.Fetch, "fetch", false, "download remote sources first")
	}
	return func(args []string) lint.Options {
		opts.Log = cmd.ErrOrStderr()
		opts.Rules = ruleSet(cmd)
		if len(args) > 0 {
			opts.Path = args[0]
		}
		return opts
	}
}

// predict renders the repository for a command that reports no findings.
func predict(cmd *cobra.Command, opts lint.Options) (*lint.Prediction, error) {
	p, err := lint.Predict(cmd.Context(), opts)
	if err != nil {
		return nil, err
	}
	for _, notice := range p.Notices {
		say(cmd.ErrOrStderr(), notice)
	}
	return p, nil
}

// A choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   T
	allowed []T
}

func choose[T ~string](cmd *cobra.Command, name, usage string, allowed ...T) *choice[T] {
	c := &choice[T]{allowed[0], allowed}
	cmd.Flags().Var(c, name, usage+": "+strings.Join(c.words(), ", "))
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words(), cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (c *choice[T]) words() []string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return words
}

func (c *choice[T]) String() string { return string(c.value) }
func (c *choice[T]) Type() string   { return "WORD" }

func (c *choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, T(word)) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.words(), ", "))
	}
	c.value = T(word)
	return nil
}
