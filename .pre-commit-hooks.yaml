- id: synclint
  name: synclint
  description: Predict what Argo CD, Flux and OLM will make of this repository.
  language: golang
  entry: synclint lint
  # Any file, or the deletion of one, can change what is rendered.
  pass_filenames: false
  always_run: true
