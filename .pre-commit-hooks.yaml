- id: synclint
  name: synclint
  description: Predict what Argo CD, Flux and OLM will make of what is staged.
  language: golang
  entry: synclint lint --staged
  # Any file, or the deletion of one, can change what is rendered.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

# For `pre-commit run --all-files` in CI, where nothing is staged.
- id: synclint-all
  name: synclint (whole repository)
  description: Report every finding in the working tree, old ones too.
  language: golang
  entry: synclint lint
  pass_filenames: false
  always_run: true
