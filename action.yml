name: synclint
description: Predict what Argo CD, Flux and OLM will make of a pull request, and review it.
branding:
  icon: check-circle
  color: blue

inputs:
  path:
    description: Follow only the roots beneath this path.
    default: .
  config:
    description: A configuration file to use for both revisions, in place of each one's own.
  base:
    description: A branch, tag or commit to compare with, in place of the event's base.
  fail-on:
    description: The least severity that fails the step (error, warning or never).
    default: error
  strict:
    description: Fail if anything is unverified (true), or only if the change leaves something newly unverified (new).
    default: "false"
  cluster:
    description: Lint only the cluster of this name.
  fetch:
    description: Download remote charts and other sources.
    default: "true"
  cache:
    description: Keep fetched sources and renders in the Actions cache, which pull requests from forks can read.
    default: "true"
  comment:
    description: Post a review and a summary on the pull request.
    default: "true"
  diff:
    description: Show what the change does to each cluster, folded, in the summaries.
    default: "true"
  sarif-file:
    description: Write all findings, old and new, to this file as SARIF.
  github-token:
    description: The token with which to fetch the base and to comment.
    default: ${{ github.token }}

outputs:
  errors:
    description: The number of errors reported.
    value: ${{ steps.lint.outputs.errors }}
  warnings:
    description: The number of warnings reported.
    value: ${{ steps.lint.outputs.warnings }}
  unverified:
    description: The number of checks that could not be decided.
    value: ${{ steps.lint.outputs.unverified }}
  report:
    description: The path of the report, as JSON.
    value: ${{ steps.lint.outputs.report }}

# Inputs reach scripts only through env, never as part of their text.
runs:
  using: composite
  steps:
    - name: Look for a release of synclint
      id: binary
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" find-binary

    - name: Restore an earlier build
      id: built
      if: steps.binary.outputs.key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.binary.outputs.dir }}
        key: ${{ steps.binary.outputs.key }}

    # setup-go changes PATH for the rest of the job, so it is the last resort.
    - name: Look for Go
      id: go
      if: steps.binary.outputs.key != '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" find-go

    - name: Install Go
      if: steps.go.outputs.found == 'false'
      uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build synclint
      if: steps.go.outputs.found != ''
      shell: bash
      env:
        BINARY_DIR: ${{ steps.binary.outputs.dir }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" build

    # actions/cache itself saves only if the job succeeds, which a lint may not.
    # Events that strangers can cause, such as pull_request_target, may only read
    # the cache, and a save would end in a warning.
    - name: Save the build
      if: >-
        steps.go.outputs.found != '' &&
        contains(fromJSON('["push", "pull_request", "merge_group", "schedule", "workflow_dispatch"]'), github.event_name)
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.binary.outputs.dir }}
        key: ${{ steps.binary.outputs.key }}

    - name: Name the cache
      id: cache
      if: inputs.cache == 'true'
      shell: bash
      env:
        SHARD: ${{ inputs.path }} ${{ inputs.cluster }} ${{ inputs.config }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" cache-prefix

    - name: Restore sources and renders
      id: restored
      if: steps.cache.outputs.prefix != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/synclint-cache
        key: ${{ steps.cache.outputs.prefix }}
        restore-keys: ${{ steps.cache.outputs.prefix }}

    - name: Lint
      id: lint
      shell: bash
      env:
        BINARY_DIR: ${{ steps.binary.outputs.dir }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        "$BINARY_DIR/synclint" action --cache-dir "$RUNNER_TEMP/synclint-cache"

    # Only the default branch's own commits fill the cache, so that no pull
    # request can write what another trusts. The ref alone would not do: it is
    # the default branch under pull_request_target too.
    - name: Look for new sources and renders
      id: filled
      if: >-
        !cancelled() && steps.cache.outputs.prefix != '' &&
        (github.event_name == 'schedule' ||
        (contains(fromJSON('["push", "workflow_dispatch"]'), github.event_name) &&
        github.ref == format('refs/heads/{0}', github.event.repository.default_branch)))
      shell: bash
      env:
        PREFIX: ${{ steps.cache.outputs.prefix }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" cache-key

    - name: Save sources and renders
      if: ${{ !cancelled() && steps.filled.outputs.key != '' && steps.filled.outputs.key != steps.restored.outputs.cache-matched-key }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/synclint-cache
        key: ${{ steps.filled.outputs.key }}
