# The root's linters, less those that analyse every dependency too. For Kubernetes that would take longer than the tests.
version: "2"

run:
  build-tags:
    - live

linters:
  default: none
  enable:
    - copyloopvar
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    govet:
      disable:
        - lostcancel
        - printf
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
