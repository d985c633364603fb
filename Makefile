VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
VERSION_VARIABLE := github.com/barkeep-dev/barkeep/internal/version.Version
LDFLAGS := -X $(VERSION_VARIABLE)=$(VERSION)

# The commit of the latest release, which `make apidiff` and `make test-upgrade` compare with.
RELEASED := ac4f0a56578b915ef3989d56084ffd217a467074
RELEASED_DIR := bin/released/$(RELEASED)

# A directory that holds OCM's registration, work, placement and addon programs.
# With it, tests and the demo run on real OCM; without, on the sandbox's stand-in.
OCM_BIN ?=
# Other releases of Kubernetes for the tests and the demo, for example: make test CLUSTER_KUBERNETES=1.29.4
HUB_KUBERNETES ?=
CLUSTER_KUBERNETES ?=
export BARKEEP_HUB_KUBERNETES := $(HUB_KUBERNETES)
export BARKEEP_CLUSTER_KUBERNETES := $(CLUSTER_KUBERNETES)
# What `make test` runs, for example: make test PKGS=./test/e2e TESTFLAGS='-run Removal -v'
PKGS ?= ./...
TESTFLAGS ?=
# With no TESTFLAGS, `make test` leaves out what `make test-disruptions` runs. SHORT= keeps it in.
SHORT ?= $(if $(TESTFLAGS)$(OCM_BIN),,-short)
# A directory of published applications' manifests, for `make test-apps`. test/apps names the files.
APPS ?=
# What `make bench` measures, for example: make bench BENCHFLAGS='fanout --sizes 1000x10'. See --help
BENCHFLAGS ?=
# Another barkeep program, of which `make bench` takes every measure too. `released` builds the latest release.
BASELINE ?=
BASELINE_FILE := $(if $(filter released,$(BASELINE)),$(RELEASED_DIR)/barkeep,$(BASELINE))
# A directory that holds Karmada, which `make bench` then measures too. docs/sandbox.md lists its files.
KARMADA_BIN ?=

# The image's name. For `make image-push`, it begins with a registry.
IMAGE ?= barkeep:$(VERSION)
# With true, `make image-push` accepts a registry that has no TLS.
PLAIN_HTTP ?= false
# What `make image` builds the Dockerfile with: docker, podman or buildah.
IMAGE_TOOL ?= docker
IMAGE_FLAGS ?=

# What `make dist` builds, for example: make dist PLATFORMS='linux/amd64 darwin/arm64'. Empty means all six.
# The image is built for those of them that are Linux.
PLATFORMS ?=
DIST ?= dist

# How long `make fuzz` runs each test.
FUZZTIME ?= 10s

DEMO := .sandbox
DEMO_HUB := --kubeconfig $(DEMO)/hub.kubeconfig

export PATH := $(CURDIR)/bin:$(PATH)
# Everything is compiled as a release is, so the tests run what is shipped and all share one build cache.
export CGO_ENABLED := $(if $(RACE),1,0)
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.DEFAULT_GOAL := help

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/barkeep and bin/sandbox
	go build $(RACE) -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

# It is built and then run, since `go run` adds a line of its own to every error.
PACK_IMAGE = go build -o bin/pack-image ./hack/image && \
	bin/pack-image -version '$(VERSION)' -platforms '$(PLATFORMS)' -image '$(IMAGE)'

.PHONY: image-archive
image-archive: ## Write the container image to dist/barkeep-image.tar, with Go alone (IMAGE=NAME)
	@$(PACK_IMAGE) -archive '$(DIST)/barkeep-image.tar'

.PHONY: image-push
image-push: ## Push the container image, with Go alone and your registry login (IMAGE=REGISTRY/NAME:TAG)
	@$(PACK_IMAGE) -plain-http='$(PLAIN_HTTP)'

.PHONY: image
image: ## Build the container image from the Dockerfile (IMAGE=NAME, IMAGE_TOOL=podman, IMAGE_FLAGS=--push)
	$(IMAGE_TOOL) build --build-arg VERSION='$(VERSION)' --tag '$(IMAGE)' $(IMAGE_FLAGS) .

.PHONY: tools
tools: ## Put what the sandbox runs into bin/: Kubernetes, kubectl, etcd, kwok
	@go run ./hack/tools
	$(if $(HUB_KUBERNETES)$(CLUSTER_KUBERNETES),@go run ./hack/tools $(addprefix kubernetes-,$(HUB_KUBERNETES) $(CLUSTER_KUBERNETES)))

.PHONY: generate
generate: ## Regenerate deep-copy code, CRDs, manifests, the chart and docs/api.md
	@go run ./hack/tools controller-gen
	go generate ./...

.PHONY: verify
verify: ## Fail if generating, formatting or tidying would change a file
	@before=$$($(TREE_HASH)) && $(MAKE) --no-print-directory generate && go fmt ./... && go mod tidy && \
	if [ "$$before" != "$$($(TREE_HASH))" ]; then \
		git status --short; echo 'Files were out of date and have been rewritten: commit them.' >&2; exit 1; \
	fi

# A hash of every file that git does not ignore, committed or not.
TREE_HASH = { git diff HEAD; git ls-files --others --exclude-standard | git hash-object --stdin-paths; } | git hash-object --stdin

.PHONY: lint
lint: ## Run the linters, which also hold the import rules
	@go run ./hack/tools golangci-lint
	bin/golangci-lint run

.PHONY: vet
vet: ## Run go vet
	go vet ./...

.PHONY: test
test: build tools ## Run the unit and end-to-end tests, but for test-disruptions (OCM_BIN=DIR: all, on real OCM)
	BARKEEP_OCM_BIN='$(abspath $(OCM_BIN))' go test $(RACE) -count=1 -timeout 30m $(SHORT) $(PKGS) $(TESTFLAGS)

.PHONY: test-disruptions
test-disruptions: ## Run the end-to-end tests that disturb the fleet, or need one of their own
	@$(MAKE) --no-print-directory test PKGS=./test/e2e TESTFLAGS='-disruptions $(TESTFLAGS)'

.PHONY: test-oldest
test-oldest: ## Run the end-to-end tests on the oldest supported Kubernetes, for the hub and for clusters
	@$(MAKE) --no-print-directory test HUB_KUBERNETES=1.30.3 CLUSTER_KUBERNETES=1.25.3 PKGS=./test/e2e SHORT=

.PHONY: test-race
test-race: export GORACE = atexit_sleep_ms=0 log_path=$(CURDIR)/bin/race
test-race: ## Run `make test` and its disruptions with the race detector in the tests, the hub and the agents
	@rm -f bin/race.*
	@$(MAKE) --no-print-directory test RACE=-race SHORT=; status=$$?; ! cat bin/race.* 2>/dev/null && exit $$status

$(RELEASED_DIR)/src:
	hack/export-commit $(RELEASED) $@

# Built with the flags of `make build`, so that both share their dependencies in the build cache.
$(RELEASED_DIR)/barkeep: | $(RELEASED_DIR)/src
	go build -C $(RELEASED_DIR)/src -buildvcs=false -ldflags '-X $(VERSION_VARIABLE)=released' -o ../barkeep ./cmd/barkeep

.PHONY: apidiff
apidiff: | $(RELEASED_DIR)/src ## Fail if an exported Go name of the latest release no longer works
	go run ./hack/apidiff $(RELEASED_DIR)/src .

.PHONY: test-upgrade
test-upgrade: build tools $(RELEASED_DIR)/barkeep ## Upgrade a busy fleet from the latest release, and go back to it
	$(TEST_UPGRADE) -skip ByChart $(TESTFLAGS)

# The upgrade by chart needs Helm, so test-release runs it.
TEST_UPGRADE = BARKEEP_OCM_BIN='$(abspath $(OCM_BIN))' go test -tags upgrade -count=1 -timeout 20m -v ./test/upgrade \
	-released '$(abspath $(RELEASED_DIR)/barkeep)'

.PHONY: test-nodes
test-nodes: build tools ## As root: run the image on real kubelets, in private namespaces (OCM_BIN=DIR: with real OCM)
	@go run ./hack/tools kubelet
	@# The tests have no network, so this gets the modules that `make image-push` needs.
	go build -o bin/pack-image ./hack/image
	BARKEEP_OCM_BIN='$(abspath $(OCM_BIN))' go test -tags nodes -count=1 -p 1 -timeout 40m -v $(TESTFLAGS) \
		./test/nodes ./test/nodes/leftovers

.PHONY: test-apps
test-apps: build tools ## Deliver, remove and adopt published applications (APPS=DIR; OCM_BIN=DIR: also from real OCM)
	BARKEEP_E2E_APPS='$(abspath $(APPS))' BARKEEP_OCM_BIN='$(abspath $(OCM_BIN))' \
		go test -count=1 -timeout 30m -v $(TESTFLAGS) ./test/apps

.PHONY: bench
bench: build tools $(BASELINE_FILE) ## Measure speed and size (BASELINE=released or FILE: beside that build; OCM_BIN=DIR, KARMADA_BIN=DIR: beside the peers)
	go build -o bin/ ./test/bench
	bin/bench $(if $(OCM_BIN),--ocm-bin '$(OCM_BIN)') $(if $(KARMADA_BIN),--karmada-bin '$(KARMADA_BIN)') \
		$(if $(BASELINE),--baseline '$(BASELINE_FILE)') $(BENCHFLAGS)

.PHONY: dist
dist: build ## Build the release's archives, image, install YAML, chart and checksums into dist/
	go run ./hack/dist -version '$(VERSION)' -dir '$(DIST)' -platforms '$(PLATFORMS)'

.PHONY: test-release
test-release: build tools $(RELEASED_DIR)/barkeep ## Install from the archive, `go install` and the chart, upgrade by chart, run the docs' commands
	@go run ./hack/tools helm
	$(if $(TESTFLAGS),,$(TEST_UPGRADE) -run ByChart)
	BARKEEP_OCM_BIN='$(abspath $(OCM_BIN))' go test -tags release -count=1 -timeout 60m -v $(TESTFLAGS) ./test/release

.PHONY: faults
faults: faults-real faults-simulated ## Run the next two

.PHONY: faults-real
faults-real: build tools $(RELEASED_DIR)/barkeep ## Crash at every write, stage outages, inject 10,000 random faults (SEED=N: one random run)
	go test -count=1 -timeout 120m -v ./test/faults -full -released '$(abspath $(RELEASED_DIR)/barkeep)' \
		$(if $(SEED),-run Random -seed $(SEED),-faults 10000) $(TESTFLAGS)

.PHONY: faults-simulated
faults-simulated: ## Step the hub's plan through seeded histories with 90,000 faults
	go test -count=1 -timeout 60m -v ./hub/internal/delivery -run 'SimulatedHistories|SpreadHistories' -histories 12000 -faults 90000

.PHONY: models
models: ## Check the models of removal, shared objects and failover in every order, with spin and gcc
	go test -tags models -count=1 -timeout 20m -v $(TESTFLAGS) ./test/models

.PHONY: fuzz
fuzz: ## Run each fuzz test for FUZZTIME
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test "$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; \
	done

.PHONY: demo
demo: build tools ## Start a hub and three clusters, and run the example Bars on them
	@$(MAKE) --no-print-directory demo-down
	bin/sandbox up --dir $(DEMO) $(if $(OCM_BIN),--ocm-bin '$(OCM_BIN)')
	bin/barkeep grant default --secrets $(DEMO_HUB)
	bin/kubectl $(DEMO_HUB) create secret generic wiki-db --from-literal=password=first
	bin/kubectl $(DEMO_HUB) label secret wiki-db barkeep.dev/sync=true
	bin/kubectl $(DEMO_HUB) apply -f manifests/examples -f manifests/examples/demo
	bin/kubectl $(DEMO_HUB) wait bars --all --all-namespaces --for=condition=Ready --timeout=3m
	bin/barkeep status $(DEMO_HUB)
	@link=$$(hack/demo-dashboard start $(DEMO)) && printf '%s\n' '' \
		"The fleet is up. Its dashboard: $$link" \
		'That link works once; $(DEMO)/dashboard.log has the next. Try:' \
		'' \
		'  export PATH="$$PWD/bin:$$PATH" KUBECONFIG="$$PWD/$(DEMO)/hub.kubeconfig"' \
		'  barkeep status web' \
		'' \
		'  # Delete a workload on a cluster. It comes straight back.' \
		'  kubectl --kubeconfig $(DEMO)/cluster1.kubeconfig delete deployment web' \
		'  kubectl --kubeconfig $(DEMO)/cluster1.kubeconfig get deployments' \
		'' \
		'  # Ship an image that crashes, and see the hub name the cause.' \
		"  kubectl patch bar web --type merge -p '{\"spec\":{\"image\":\"example.com/broken:1\"}}'" \
		'  barkeep rollout status web' \
		'  barkeep status web' \
		'  barkeep logs web --cluster cluster1 --previous' \
		"  kubectl patch bar web --type merge -p '{\"spec\":{\"image\":\"nginx:1.27\"}}'" \
		'' \
		'  # Give a whole application a new password, and see it arrive.' \
		"  kubectl patch secret wiki-db -p '{\"stringData\":{\"password\":\"second\"}}'" \
		'  barkeep rollout status wiki' \
		'  barkeep secrets' \
		'' \
		'  # Cut a cluster off from the hub. After 90 s the others take its replicas, until it is back.' \
		'  sandbox partition cluster2' \
		'  barkeep status search --watch   # Ctrl-C to go on' \
		'  sandbox heal cluster2' \
		'' \
		'Stop it all with: make demo-down'

.PHONY: demo-down
demo-down: ## Stop the demo
	@hack/demo-dashboard stop $(DEMO)
	@if [ -x bin/sandbox ]; then bin/sandbox down --dir $(DEMO); else go run ./cmd/sandbox down --dir $(DEMO); fi
