version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gochecknoinits # start-up time is paid by every command
    - gocritic
    - gocyclo
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
      ignore-enum-types: ^(syscall|reflect|mvdan\.cc/sh/v3/syntax)\.
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: internal/injection/languages\.go # not English
        linters: [misspell]

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/jail-sandbox/jail

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
