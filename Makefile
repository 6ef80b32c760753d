GOLANGCI_LINT_VERSION := v2.16.0
# The version is in the path, so changing it installs the new one.
GOLANGCI_LINT := bin/$(GOLANGCI_LINT_VERSION)/golangci-lint

.PHONY: build test test-slurm lint validate validation-page trial trial-page fit-trial fit-trial-page dist bench tuning-page commands-page

build:
	go build -o rocelab ./cmd/rocelab

test:
	go test ./...
	@command -v chromium >/dev/null || echo "Skipped the tests of reports in a browser: install chromium to run them."
	@test -x /usr/sbin/sshd || echo "Skipped the tests against OpenSSH: install openssh-server to run them."
	@test -x /usr/sbin/snmpd && command -v snmpbulkwalk >/dev/null || echo "Skipped tests against net-snmp: install snmpd and snmp to run them."

# Needs Linux, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm:
	ROCELAB_SLURM=1 go test ./cmd/rocelab -run '^TestSlurm$$' -count 1 -v

# The larger reference cases are run too when their folder is at hand.
validate validation-page bench: export ROCELAB_SHARED ?= $(realpath ../shared)

validate:
	go run ./analyze/validate

validation-page:
	go run ./analyze/validate -page docs/validation.md

# Seeds below 100 are for development. The figures in the manual are from one that was not used for it.
SEED ?= 2028
trial:
	go run ./analyze/trial -seed $(SEED)

trial-page:
	go run ./analyze/trial -seed $(SEED) -page docs/validation.md

fit-trial:
	go run ./analyze/fit/trial -seed $(SEED)

fit-trial-page:
	go run ./analyze/fit/trial -seed $(SEED) -page docs/compare.md

# An archive for each system, with the manual, and their checksums, in dist/.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
SYSTEMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
dist:
	rm -rf dist
	set -e; for system in $(SYSTEMS); do \
		os=$${system%/*} arch=$${system#*/}; name=rocelab-$(VERSION)-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -buildvcs=auto -ldflags='-s -w' -o dist/$$name/ ./cmd/rocelab; \
		cp -R README.md CHANGELOG.md docs dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) rocelab-* > SHA256SUMS

# GRIDS may name a folder in which to keep the grids' results for the next time.
tuning-page:
	go run ./analyze/tune/contest -page docs/tuning.md -cache "$(GRIDS)"

# BENCH picks benchmarks by name. HTSIM and HPCC_NS3 may name the peers' binaries, by absolute path.
BENCH ?= OneThread|TwoThreads|Explain
RUNS ?= 3
bench:
	go test ./cmd/rocelab -run '^$$' -bench '$(BENCH)' -benchtime $(RUNS)x -timeout 1h

commands-page:
	go test ./cmd/rocelab -run '^$$' -bench Commands -benchtime 1x -timeout 1h -commands-page "$(CURDIR)/docs/performance.md"

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	go vet ./...

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
