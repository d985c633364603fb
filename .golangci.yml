version: "2"
run:
  timeout: 20m
  build-tags: [models, nodes, release, upgrade]
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - errorlint
  - forbidigo
  - gocritic
  - intrange
  - misspell
  - nolintlint
  - revive
  - unconvert
  - usestdlibvars
  settings:
    forbidigo:
      forbid:
      - {pattern: '^time\.Sleep$', msg: "poll with a deadline, or wait for an event"}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
    # Imports run one way: cmd, wiring, reconcilers, storage, pure, apis.
    depguard:
      rules:
        apis-import-nothing-of-ours:
          files: ["**/apis/**", "!$test"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep, desc: "the API stands alone"}
        internal-serves-both-sides:
          files: ["${base-path}/internal/**"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/hub, desc: "internal is below hub and spoke"}
          - {pkg: github.com/barkeep-dev/barkeep/spoke, desc: "internal is below hub and spoke"}
        hub-knows-no-spoke:
          files: ["${base-path}/hub/**"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/spoke, desc: "hub and spoke meet only in the API"}
        spoke-knows-no-hub:
          files: ["${base-path}/spoke/**"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/hub, desc: "hub and spoke meet only in the API"}
        only-wiring-imports-reconcilers:
          files: ["${base-path}/hub/*/**", "${base-path}/spoke/*/**", "${base-path}/cmd/**", "!$test"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/hub/bar, desc: &wiring "only packages hub and spoke import reconcilers"}
          - {pkg: github.com/barkeep-dev/barkeep/hub/cluster, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/hub/ingress, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/hub/internal/governance, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/hub/internal/logrelay, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/hub/policyreport, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/spoke/link, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/spoke/workload, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/spoke/uninstall, desc: *wiring}
          - {pkg: github.com/barkeep-dev/barkeep/spoke/logs, desc: *wiring}
        # hub/doc.go says which packages are whose. A new package counts as the controller's and the CLI's.
        only-the-cli-imports-its-packages:
          files:
          - "${base-path}/hub/**"
          - "!${base-path}/hub/console/**"
          - "!${base-path}/hub/convert/**"
          - "!${base-path}/hub/dashboard/**"
          - "!${base-path}/hub/install/**"
          - "!${base-path}/hub/logs/**"
          - "!${base-path}/hub/preview/**"
          - "!${base-path}/hub/request/**"
          - "!$test"
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/hub/console, desc: &cli "this package is the CLI's: see hub/doc.go"}
          - {pkg: github.com/barkeep-dev/barkeep/hub/convert, desc: *cli}
          - {pkg: github.com/barkeep-dev/barkeep/hub/dashboard, desc: *cli}
          - {pkg: github.com/barkeep-dev/barkeep/hub/install, desc: *cli}
          - {pkg: github.com/barkeep-dev/barkeep/hub/logs, desc: *cli}
          - {pkg: github.com/barkeep-dev/barkeep/hub/preview, desc: *cli}
          - {pkg: github.com/barkeep-dev/barkeep/hub/request, desc: *cli}
        only-the-controller-imports-its-packages:
          files:
          - "${base-path}/hub/*/**"
          - "${base-path}/cmd/**"
          - "!${base-path}/hub/bar/**"
          - "!${base-path}/hub/changes/**"
          - "!${base-path}/hub/cluster/**"
          - "!${base-path}/hub/ingress/**"
          - "!${base-path}/hub/internal/governance/**"
          - "!${base-path}/hub/internal/logrelay/**"
          - "!${base-path}/hub/internal/named/**"
          - "!${base-path}/hub/liveness/**"
          - "!${base-path}/hub/metrics/**"
          - "!${base-path}/hub/policyreport/**"
          - "!$test"
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/hub/bar, desc: &controller "this package is the controller's: see hub/doc.go"}
          - {pkg: github.com/barkeep-dev/barkeep/hub/changes, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/cluster, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/ingress, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/internal/governance, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/internal/logrelay, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/internal/named, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/liveness, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/metrics, desc: *controller}
          - {pkg: github.com/barkeep-dev/barkeep/hub/policyreport, desc: *controller}
        pure-packages-do-no-io:
          files:
          - "**/hub/targets/**"
          - "**/hub/render/**"
          - "**/hub/rollout/**"
          - "**/hub/summary/**"
          - "**/hub/internal/delivery/**"
          - "**/hub/internal/reasons/**"
          - "**/hub/internal/window/**"
          - "**/hub/internal/pins/**"
          - "**/hub/internal/spread/**"
          - "**/hub/internal/drain/**"
          - "**/spoke/health/**"
          - "**/spoke/internal/plan/**"
          - "!$test"
          list-mode: lax
          # It holds the schemas of Kubernetes' kinds, and no client.
          allow: [k8s.io/client-go/applyconfigurations]
          deny:
          - {pkg: context, desc: &pure "a pure package takes values and returns values"}
          - {pkg: os, desc: *pure}
          - {pkg: k8s.io/client-go, desc: *pure}
          - {pkg: sigs.k8s.io/controller-runtime, desc: *pure}
          - {pkg: github.com/barkeep-dev/barkeep/hub/world, desc: *pure}
        # hub/internal/delivery is left out: its snapshot and its writes are values of these two packages.
        pure-packages-know-no-storage:
          files:
          - "**/hub/targets/**"
          - "**/hub/render/**"
          - "**/hub/rollout/**"
          - "**/hub/summary/**"
          - "**/hub/internal/reasons/**"
          - "!$test"
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/hub/work, desc: *pure}
          - {pkg: github.com/barkeep-dev/barkeep/hub/revision, desc: *pure}
        product-knows-no-tests:
          files: ["!${base-path}/test/**", "!${base-path}/cmd/sandbox/**", "!${base-path}/hack/**", "!$test"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/test, desc: "the product has no test hooks"}
        product-builds-no-images:
          files: ["!${base-path}/test/**", "!${base-path}/hack/**", "!${base-path}/internal/tooling/**"]
          deny:
          - {pkg: github.com/barkeep-dev/barkeep/internal/tooling, desc: &tooling "this is for hack and test, and stays out of the program"}
          - {pkg: github.com/google/go-containerregistry, desc: *tooling}
  exclusions:
    presets: [std-error-handling]
    rules:
    - {path: '_test\.go|test/internal/', linters: [revive], text: dot-imports}
    # A group of constants has one comment.
    - {linters: [revive], text: "exported const"}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/barkeep-dev/barkeep]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
