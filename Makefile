export CGO_ENABLED = 0

# Empty for the reduced counts that CI uses.
FULL_SIZE = 1
# Empty in CI, where the build then shares the tests' cache.
BUILD_FLAGS ?= -trimpath
# Root installs for everyone, and any other user for themselves.
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build install uninstall dist demo test test-oracle test-agents test-clients test-packages test-gvisor test-kubernetes \
	test-long bench lint vulncheck docs

build:
	go build $(BUILD_FLAGS) -o bin/crosscheck ./cmd/crosscheck

# sudo may leave Go off the PATH. What make build wrote is installed then.
install: $(if $(shell command -v go),build)
	@DESTDIR="$(DESTDIR)" scripts/install "$(PREFIX)"

uninstall:
	@DESTDIR="$(DESTDIR)" scripts/install --remove "$(PREFIX)"

dist:
	BUILD_FLAGS="$(BUILD_FLAGS)" scripts/dist $(PLATFORMS)

demo: build
	go build $(BUILD_FLAGS) -o bin/scripted-model ./internal/scripted/serve
	@scripts/demo

# The engine is not among what Go's test cache can see, hence -count=1.
test:
	scripts/with-rig go test -count=1 -timeout 25m ./...

test-oracle:
	scripts/in-oracle go test ./...

test-agents:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) scripts/test-agents

test-clients:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) scripts/test-clients

test-packages:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) BUILD_FLAGS="$(BUILD_FLAGS)" scripts/test-packages

test-gvisor:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) scripts/test-gvisor

test-kubernetes:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) scripts/test-kubernetes

test-long:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) scripts/test-long

bench:
	CROSSCHECK_TEST_LONG=$(FULL_SIZE) scripts/bench

lint:
	scripts/lint

vulncheck:
	scripts/vulncheck

# Rewrites the generated parts of docs/, the embedded schemas and the snapshots, from the code.
docs:
	go test $$(go list -f '{{range .TestImports}}{{if eq . "crosscheck/internal/reference"}}{{$$.ImportPath}}{{end}}{{end}}' ./...) -run 'Reference|Snapshot' -update
