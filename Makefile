# One set of build settings for every target, so that they share Go's cache.
export CGO_ENABLED := 0

# The real programs that oracle tests, benchmarks and linting need, from conda-forge.
TOOLS := $(CURDIR)/.tools
PACKAGES := kubernetes-server=1.34 etcd=3.4 kustomize=5.8 kubernetes-helm=4.2 flux=2.8 golangci-lint=2.12 actionlint=1.7
# Argo CD before 3.5 and Flux before 2.8 run Helm 3, which is installed as helm3.
HELM3 := kubernetes-helm=3.19
WITH_TOOLS := PATH="$(TOOLS)/bin:$$PATH"
ORACLE_PACKAGES = $(sort $(dir $(addprefix ./,$(shell grep -rl --include='*_test.go' '^//go:build oracle' internal render))))

.PHONY: build demo test test-oracle test-race lint bench tools clean

build:
	go build -o bin/synclint ./cmd/synclint

demo: build
	examples/demo.sh bin/synclint

test:
	go test ./...
	go test -C examples/custom-rule ./...

test-oracle: tools
	$(WITH_TOOLS) go test -tags oracle $(ORACLE_PACKAGES)

# The race detector needs a C compiler, and a build of its own.
test-race:
	CGO_ENABLED=1 go test -race -run 'TestCache|TestFleet' ./internal/cli

# golangci-lint caches findings by content but with absolute paths, so a cache
# shared between checkouts reports files of the other checkout.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache
# A workspace lets one pass cover both modules, and analyse their dependencies once.
lint: export GOWORK := $(TOOLS)/go.work
lint: tools
	@unformatted=$$(git ls-files -z '*.go' | xargs -0 gofmt -l); \
	if [ -n "$$unformatted" ]; then echo "gofmt would change:" $$unformatted; exit 1; fi
	rm -f "$$GOWORK" && go work init "$(CURDIR)" "$(CURDIR)/examples/custom-rule"
	go vet -tags oracle ./... ./examples/custom-rule/...
	$(WITH_TOOLS) golangci-lint run ./... ./examples/custom-rule/...
	$(WITH_TOOLS) actionlint

# make bench APPS=4000 ONLY=synclint leaves out the slow comparisons.
APPS := 400
bench: build tools
	$(WITH_TOOLS) go run ./internal/fleet/bench -synclint bin/synclint -apps $(APPS) -only '$(ONLY)'

tools: $(TOOLS)/installed

$(TOOLS)/installed: Makefile
	@command -v micromamba >/dev/null || { echo "this target needs micromamba: https://mamba.readthedocs.io" >&2; exit 1; }
	rm -rf "$(TOOLS)"
	micromamba create --yes --quiet --prefix "$(TOOLS)" --override-channels --channel conda-forge $(PACKAGES)
	micromamba create --yes --quiet --prefix "$(TOOLS)/helm3" --override-channels --channel conda-forge $(HELM3)
	ln -s ../helm3/bin/helm "$(TOOLS)/bin/helm3"
	touch "$@"

clean:
	rm -rf bin dist .tools
