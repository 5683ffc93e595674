version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  exclusions:
    presets:
      - std-error-handling
    rules:
      # avo is written to be imported so, that generators read as assembly.
      - path: /gen/
        text: dot-imports
formatters:
  enable:
    - gofmt
