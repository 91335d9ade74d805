version: 2
project_name: synclint

builds:
  - main: ./cmd/synclint
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/synclint/synclint/internal/cli.version={{ .Tag }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# scripts/action.sh downloads these by name.
archives:
  - formats: [tar.gz]
    name_template: "synclint_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]
checksum:
  name_template: checksums.txt
  algorithm: sha256

release:
  prerelease: auto
