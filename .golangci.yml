version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilnesserr, unconvert, bodyclose, rowserrcheck]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [cancelled, modelling, labelled]
    staticcheck:
      # Messages are sentences for people, and may start with a capital or end with a full stop.
      checks: [all, -ST1005, -QF1001, -QF1008]
    depguard:
      rules:
        engine:
          files: ["**/engine/**"]
          deny:
            - {pkg: go.temporal.io, desc: the engine knows nothing of Temporal}
            - {pkg: github.com/spf13/cobra, desc: the engine knows nothing of commands}
            - {pkg: github.com/kater/kater/activities, desc: imports run toward the engine}
            - {pkg: github.com/kater/kater/workflows, desc: imports run toward the engine}
            - {pkg: github.com/kater/kater/worker, desc: imports run toward the engine}
            - {pkg: github.com/kater/kater/starter, desc: imports run toward the engine}
        starter:
          files: ["**/starter/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: only the worker holds the server}
            - {pkg: github.com/kater/kater/activities, desc: the starter shares only workflows/jobs}
            - {pkg: github.com/kater/kater/workflows$, desc: the starter shares only workflows/jobs}
            - {pkg: github.com/kater/kater/worker, desc: the starter shares only workflows/jobs}
        jobs:
          files: ["**/activities/**", "**/workflows/**"]
          deny:
            - {pkg: github.com/kater/kater/worker, desc: imports run toward the engine}
            - {pkg: github.com/kater/kater/starter, desc: imports run toward the engine}
        drivers:
          files: ["$all", "!$test", "!**/worker/**", "!**/test/**", "!**/engine/warehouse/*/*.go"]
          deny:
            - {pkg: github.com/duckdb, desc: only the worker holds a driver}
            - {pkg: github.com/jackc, desc: only the worker holds a driver}
            - {pkg: github.com/snowflakedb, desc: only the worker holds a driver}
            - {pkg: github.com/kater/kater/engine/warehouse/, desc: only the worker holds a driver}

formatters:
  enable: [gofmt]

issues:
  max-same-issues: 0
  max-issues-per-linter: 0
