GOLANGCI_LINT_VERSION := v2.16.0
# The version is in the path, so changing it installs the new one.
GOLANGCI_LINT := bin/$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: build test lint validate validation-page bench

build:
	go build -o rocelab ./cmd/rocelab

test:
	go test ./...

# The larger reference cases are run too when their folder is at hand.
validate validation-page bench: export ROCELAB_SHARED ?= $(realpath ../shared)

validate:
	go run ./analyze/validate

validation-page:
	go run ./analyze/validate -page docs/validation.md

# BENCH picks benchmarks by name. HTSIM and HPCC_NS3 may name the peers' binaries, by absolute path.
BENCH ?= OneThread|TwoThreads|Explain
RUNS ?= 3
bench:
	go test ./cmd/rocelab -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x -timeout 1h

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	go vet ./...

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
