package git

import (
	"context"
	"os"
	"slices"
	"strings"
)

// UsualDefaults are the names to assume for a default branch that is not known.
var UsualDefaults = []string{"main", "master"}

// targetVariables are where CI systems name the branch that a change goes into.
var targetVariables = []string{
	"CI_MERGE_REQUEST_TARGET_BRANCH_NAME", // GitLab
	"GITHUB_BASE_REF",
	"BITBUCKET_PR_DESTINATION_BRANCH",
	"SYSTEM_PULLREQUEST_TARGETBRANCH", // Azure Pipelines
	"CHANGE_TARGET",                   // Jenkins
}

// Branches lists the branches that the working tree stands for: the one that is
// checked out, the default one, and the one that the change goes into. base is
// what the working tree is compared with, or "". target names the branch that
// the change goes into, if the caller knows it.
func (r *Repo) Branches(ctx context.Context, base, target string) []string {
	current, defaults := r.currentAndDefaults(ctx)
	detached := current == ""
	if detached && defaults == nil {
		defaults = strings.Fields(os.Getenv("CI_DEFAULT_BRANCH")) // GitLab
	}
	if len(defaults) == 0 {
		defaults = UsualDefaults
	}
	// No branch has such a character in its name, so the base is a commit.
	isCommit := strings.ContainsAny(base, "~^")
	if target == "" && base != "" && !isCommit {
		target = r.BranchOf(ctx, base)
	}
	if target == "" && detached {
		target = targetInEnvironment()
	}

	branches := slices.Concat([]string{current, target}, defaults)
	if target == "" && detached {
		branches = append(branches, r.inferTargets(ctx, base, defaults)...)
	}
	return slices.DeleteFunc(branches, func(name string) bool { return name == "" })
}

// currentAndDefaults returns the branch that is checked out, or "", and the
// default branches that the clone has recorded for its remotes.
func (r *Repo) currentAndDefaults(ctx context.Context) (current string, defaults []string) {
	head, _ := r.run(ctx, "symbolic-ref", "--quiet", "HEAD") // It fails if HEAD is detached.
	out, _ := r.run(ctx, "for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD")
	for _, ref := range strings.Fields(out) {
		defaults = append(defaults, branchName(ref))
	}
	return branchName(strings.TrimSpace(head)), defaults
}

func targetInEnvironment() string {
	for _, name := range targetVariables {
		if value := os.Getenv(name); value != "" {
			return strings.TrimPrefix(value, "refs/heads/")
		}
	}
	return ""
}

// inferTargets finds the branch that a detached HEAD belongs to, from the
// history alone. If the base (without one, HEAD) is on no default branch, it
// returns the branches that end at the base or, failing those, contain it.
// If it is on no branch at all, the clone's only branch will do.
func (r *Repo) inferTargets(ctx context.Context, base string, defaults []string) []string {
	if base == "" {
		base = "HEAD"
	}
	commit := r.Commit(ctx, base)
	if commit == "" {
		return nil
	}
	out, _ := r.run(ctx, "for-each-ref", "--contains", commit, "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
	var ending, containing []string
	for line := range strings.Lines(out) {
		tip, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		name := branchName(ref)
		if slices.Contains(defaults, name) {
			return nil
		}
		containing = append(containing, name)
		if tip == commit {
			ending = append(ending, name)
		}
	}
	switch {
	case len(ending) > 0:
		return ending
	case len(containing) > 0:
		return containing
	default:
		return r.onlyBranch(ctx)
	}
}

// onlyBranch lists the clone's branch if it has just one.
func (r *Repo) onlyBranch(ctx context.Context) []string {
	out, _ := r.run(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
	var names []string
	for _, ref := range strings.Fields(out) {
		names = append(names, branchName(ref))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) != 1 {
		return nil
	}
	return names
}

// BranchOf returns the name of the branch that a revision names, or "".
func (r *Repo) BranchOf(ctx context.Context, revision string) string {
	out, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
	return branchName(strings.TrimSpace(out))
}

// branchName returns main for refs/heads/main and for refs/remotes/origin/main,
// and "" for a reference that is no branch.
func branchName(ref string) string {
	if rest, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(rest, "/")
		return branch
	}
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return branch
	}
	return ""
}
