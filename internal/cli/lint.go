package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/synclint/synclint/internal/lint"
	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/report"
)

var thresholds = map[string]model.Severity{"error": model.Error, "warning": model.Warning, "never": model.Off}

func lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [PATH]",
		Short: "Report what will be wrong with the clusters",
		Long: `Render the repository as its controllers will, predict the clusters, and report
what will be wrong with them. A directory as PATH narrows which roots are
followed, and a file narrows the findings to its own.

The exit status is 0 if the check passes, 1 if it does not, and 2 if it could
not run.`,
		Example: "  synclint lint\n  synclint lint --fetch --base origin/main",
		Args:    cobra.MaximumNArgs(1),
	}
	options := repositoryFlags(cmd)
	base := cmd.Flags().String("base", "", "report only what is new since the merge base with `REF`")
	staged := cmd.Flags().Bool("staged", false, "judge what Git has staged, against HEAD unless --base is given")
	output := cmd.Flags().String("output", "", "write the report to `FILE`")
	strict := strictFlag{lint.NotStrict}
	cmd.Flags().Var(&strict, "strict", "fail on anything unverified too; --strict=new, only on what the change leaves unverified")
	cmd.Flags().Lookup("strict").NoOptDefVal = string(lint.Strict)
	run := fixFlag(cmd)
	format := choose(cmd, "format", "the report's format", report.Formats...)
	failOn := choose(cmd, "fail-on", "the least severity that fails", "error", "warning", "never")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts := options(args)
		opts.Base = *base
		if cmd.Flags().Changed("base") && *base == "" {
			return errors.New("--base is empty; name a branch or a commit")
		}
		if strict.value == lint.Strict && isStrayWord(opts.Path) {
			return fmt.Errorf("%s is taken for PATH; write --strict=%[1]s", opts.Path)
		}
		if *staged {
			opts.Staged = true
			opts.Base = cmp.Or(opts.Base, "HEAD")
		}
		if *staged && cmd.Flags().Changed("fix") {
			return errors.New("--fix edits the working tree, which --staged does not read; use one of them")
		}
		if strict.value == lint.StrictNew && opts.Base == "" {
			return errors.New("--strict=new compares two revisions; name the other with --base")
		}
		r, err := run(opts)
		if err != nil {
			return err
		}
		if err := writeReport(cmd, r, format.value, *output); err != nil {
			return err
		}
		if r.Fails(thresholds[failOn.value], strict.value) {
			return errFindings
		}
		return nil
	}
	return cmd
}

// A strictFlag is a boolean flag that also takes the word new.
type strictFlag struct{ value lint.Strictness }

func (f *strictFlag) String() string { return string(f.value) }
func (f *strictFlag) Type() string   { return "bool" } // so that the help shows no argument

func (f *strictFlag) Set(word string) error {
	value, err := lint.ParseStrictness(word)
	f.value = value
	return err
}

// isStrayWord reports whether PATH is a value of --strict that lacks its "=", and no file.
func isStrayWord(path string) bool {
	if _, err := lint.ParseStrictness(path); err != nil {
		return false
	}
	_, err := os.Stat(path)
	return err != nil
}

func writeReport(cmd *cobra.Command, r *lint.Report, format report.Format, file string) error {
	if format != report.Text || file != "" {
		for _, notice := range r.Notices {
			say(cmd.ErrOrStderr(), notice)
		}
	}
	var text bytes.Buffer
	opts := report.Options{Color: file == "" && wantsColor(cmd.OutOrStdout()), Version: currentVersion(), Rules: ruleSet(cmd)}
	err := report.Write(&text, format, r, opts)
	switch {
	case err != nil:
	case file == "":
		_, err = text.WriteTo(cmd.OutOrStdout())
	default:
		err = os.WriteFile(file, text.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

func wantsColor(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
