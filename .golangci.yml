version: "2"

run:
  build-tags: [oracle]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      # Repositories use Kustomize's deprecated fields, so they must be read.
      - linters: [staticcheck]
        text: 'SA1019: .*\.(CommonLabels|PatchesJson6902|PatchesStrategicMerge|Vars) is deprecated'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
