#!/usr/bin/env bash
# The shell steps of action.yml. Each is named by the first argument, takes its
# input from the environment and appends its results to $GITHUB_OUTPUT.
# It keeps to Bash 3.2, which is what macOS has.
set -euo pipefail

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

# The runner unpacks an action to _actions/OWNER/NAME/REF. github.action_ref
# would be the outer action's if another used this one (actions/runner#2473).
action_repository='' action_ref=''
if [[ ${GITHUB_ACTION_PATH//\\//} =~ /_actions/([^/]+/[^/]+)/(.*[^/]) ]]; then
	action_repository=${BASH_REMATCH[1]} action_ref=${BASH_REMATCH[2]}
fi

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

digest() { "${sha256[@]}" | cut -d ' ' -f 1; }

# digest_files DIR [EXPRESSION...] digests the names and text of files.
digest_files() (
	cd "$1"
	shift
	find . "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | digest
)

# platform prints the runner's system as .goreleaser.yaml spells it.
platform() {
	echo "${RUNNER_OS}_$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]' | sed 's/macos/darwin/; s/x64/amd64/'
}

# release_tag URL prints the version tag of the commit that `uses:` names, if it
# has one. So a pinned commit, or a moving tag such as v1, finds its release too.
release_tag() {
	local version='v[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z.]+)?'
	if [[ $action_ref =~ ^$version$ ]]; then
		echo "$action_ref"
		return
	fi
	GIT_TERMINAL_PROMPT=0 git -C "$RUNNER_TEMP" ls-remote --tags "$1" 2>/dev/null |
		awk -v ref="$action_ref" -v version="^$version\$" '
			# The commit of an annotated tag follows it, as NAME^{}.
			{ sub("^refs/tags/", "", $2); sub("[\\^][{][}]$", "", $2); commit[$2] = $1 }
			END {
				wanted = (ref in commit) ? commit[ref] : ref
				for (tag in commit) if (commit[tag] == wanted && tag ~ version) print tag
			}' | sort | head -n 1
}

# download DIR unpacks the release there, and fails if there is none.
download() {
	[[ -n $action_ref ]] || return
	local repository=$GITHUB_SERVER_URL/$action_repository tag archive file expected
	tag=$(release_tag "$repository") && [[ -n $tag ]] || return
	archive=synclint_${tag#v}_$(platform).tar.gz
	for file in checksums.txt "$archive"; do
		curl --fail --silent --show-error --location --retry 3 --max-time 300 \
			--output "$1/$file" "$repository/releases/download/$tag/$file" || return
	done
	expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$1/checksums.txt")
	# A proxy, or an Enterprise Server in private mode, answers with a page to sign in.
	[[ $expected =~ ^[0-9a-f]{64}$ ]] || return
	[[ $(head -c 2 "$1/$archive") == $'\x1f\x8b' ]] || return
	if [[ $(digest <"$1/$archive") != "$expected" ]]; then
		echo "::error::$archive does not match the checksum published with $tag"
		exit 1
	fi
	(cd "$1" && tar -xzf "$archive") || exit
	echo "Using the release $tag."
}

find_binary() {
	# The Actions cache restores only to the path that it saved.
	local dir=$RUNNER_TEMP/synclint-bin
	rm -rf "$dir"
	mkdir -p "$dir"
	output dir "$dir"
	if ! download "$dir"; then
		echo "No release of this ref can be had for $(platform), so synclint is built once and cached."
		rm -f "$dir"/*
		output key "synclint-bin-$(platform)-$(digest_files "$GITHUB_ACTION_PATH" \
			'(' -name '.?*' -o -name '*_test.go' -o -name testdata -o -path ./docs -o -path ./examples -o -path ./bin ')' -prune -o)"
	fi
}

# find_go asks whether the runner's Go is, or can obtain, the one in go.mod.
find_go() {
	if GOWORK=off go -C "$GITHUB_ACTION_PATH" list -m >/dev/null 2>&1; then
		output found true
	else
		output found false
	fi
}

build() {
	# The job may have set Go up to compile for another system.
	unset GOOS GOARCH
	GOWORK=off CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$BINARY_DIR/" \
		-ldflags "-s -w -X github.com/synclint/synclint/internal/cli.version=${action_ref:-devel}" ./cmd/synclint
}

# Each month starts afresh, so that charts no longer in use are dropped.
cache_prefix() {
	output prefix "synclint-cache-$(date -u +%Y-%m)-$(echo "$SHARD" | digest | cut -c 1-12)-"
}

# The key follows from the content, so that a run which adds nothing saves nothing.
cache_key() {
	local dir=$RUNNER_TEMP/synclint-cache
	if [[ -d $dir ]]; then
		output key "$PREFIX$(digest_files "$dir")"
	fi
}

case ${1:-} in
find-binary) find_binary ;;
find-go) find_go ;;
build) build ;;
cache-prefix) cache_prefix ;;
cache-key) cache_key ;;
*)
	echo "usage: $0 find-binary|find-go|build|cache-prefix|cache-key" >&2
	exit 2
	;;
esac
