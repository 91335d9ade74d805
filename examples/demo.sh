#!/bin/sh
# Lints each example and shows the findings. Fails unless every example gives
# the rules that it stands for.
#
# Usage: examples/demo.sh BINARY
set -eu

if [ $# -ne 1 ] || ! synclint=$(command -v "$1"); then
	echo "usage: $0 BINARY, the path of a synclint binary" >&2
	exit 2
fi
case $synclint in /*) ;; *) synclint=$PWD/$synclint ;; esac

examples=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

# The user's hooks, signing and enclosing repository have no part in this.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

commit() {
	git add --all
	git -c user.name=demo -c user.email=demo@example.com commit --quiet --message "$1"
}

# checkout NAME makes a Git repository of an example, and enters it. If the
# example has a directory before/, its files are laid over the first commit,
# and an empty one stands for a file that the first commit lacks.
checkout() {
	cp -R "$examples/$1" "$scratch/$1"
	cd "$scratch/$1"
	git -c init.defaultBranch=main init --quiet
	if [ -d before ]; then
		cp -R "$examples/$1/before/." .
		rm -r before
		(cd "$examples/$1/before" && find . -type f -size 0) | while read -r added; do rm "$added"; done
		commit before
		git rm -r --quiet .
		cp -R "$examples/$1/." .
		rm -r before
	fi
	commit "$1"
}

# show NAME RULE... lints an example, which must fail with each of the rules.
show() {
	name=$1
	shift
	rules=$*
	checkout "$name"
	set -- lint
	if [ -d "$examples/$name/before" ]; then
		set -- lint --base HEAD~1
	fi

	printf '## %s\n\n$ synclint %s\n' "$name" "$*"
	status=0
	"$synclint" "$@" --cache-dir "$scratch/cache" || status=$?
	echo
	if [ "$status" -ne 1 ]; then
		echo "demo: $name: exit status $status, expected 1" >&2
		failed=1
	fi

	report=$("$synclint" "$@" --cache-dir "$scratch/cache" --format json) || true
	for rule in $rules; do
		if ! printf '%s\n' "$report" | grep -q "\"rule\": *\"$rule\""; then
			echo "demo: $name: no $rule finding" >&2
			failed=1
		fi
	done
}

# show_diff prints what the change does in the example that was shown last.
show_diff() {
	printf '$ synclint diff --base HEAD~1\n'
	"$synclint" diff --base HEAD~1 --cache-dir "$scratch/cache" || failed=1
	echo
}

failed=0
show broken-sync invalid-object reference-missing dependency-order variable-unsubstituted
show lost-volume resource-deleted
show_diff
show risky-change immutable-field resource-conflict file-unlisted value-unused
show required-labels namespace-metadata pod-metadata
show prune-loop namespace-prune-loop namespace-prune-risk
show create-namespace create-namespace-on-upgrade
show impersonation impersonation-rbac
show olm-bundle olm-label-dropped
exit "$failed"
