name: examples

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  action:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, example: required-labels, rule: namespace-metadata}
          - {os: ubuntu-latest, example: prune-loop, rule: namespace-prune-loop}
          - {os: ubuntu-latest, example: create-namespace, rule: create-namespace-on-upgrade}
          - {os: macos-latest, example: impersonation, rule: impersonation-rbac}
          - {os: windows-latest, example: olm-bundle, rule: olm-label-dropped}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # The first commit is empty, or has the example's directory before/ laid
      # over it, as in examples/demo.sh.
      - name: Make the example a repository of two commits
        env:
          EXAMPLE: ${{ github.workspace }}/examples/${{ matrix.example }}
        run: |
          commit() {
            rm -rf before
            git add --all
            git -c user.name=example -c user.email=example@example.com commit --quiet --allow-empty --message "$1"
          }
          git init --quiet --initial-branch main "$RUNNER_TEMP/example"
          cd "$RUNNER_TEMP/example"
          if [ -d "$EXAMPLE/before" ]; then
            cp -R "$EXAMPLE/." .
            cp -R "$EXAMPLE/before/." .
          fi
          commit before
          git rm -r --quiet --ignore-unmatch .
          cp -R "$EXAMPLE/." .
          commit after

      - id: synclint
        uses: ./
        with:
          path: ${{ runner.temp }}/example
          base: HEAD~1
          fail-on: never

      - name: Expect the example's finding
        env:
          REPORT: ${{ steps.synclint.outputs.report }}
          RULE: ${{ matrix.rule }}
        run: |
          grep "\"rule\": \"$RULE\"" "$REPORT"
