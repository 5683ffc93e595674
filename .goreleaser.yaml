# goreleaser release --snapshot --clean
# The wheels need pip, and setuptools 77 or later beside it.
version: 2
project_name: blr

before:
  hooks:
    - mkdir -p .release/completions .release/man
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/blr completion $shell > .release/completions/blr.$shell; done'
    - go run -tags manpages ./cmd/blr manpages .release/man
    - sh -c 'gzip -9nf .release/man/*.1'

builds:
  - main: ./cmd/blr
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    hooks:
      post:
        - cmd: python3 -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist ./python
          env: ["GOOS={{ .Os }}", "GOARCH={{ .Arch }}", "BLR_VERSION={{ .RawVersion }}"]

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs
      - src: .release/completions
        dst: completions
      - src: .release/man
        dst: man

nfpms:
  - formats: [deb]
    description: Online Bayesian linear regression
    maintainer: The blr authors
    license: MIT
    section: science
    contents:
      - src: .release/completions/blr.bash
        dst: /usr/share/bash-completion/completions/blr
      - src: .release/completions/blr.zsh
        dst: /usr/share/zsh/vendor-completions/_blr
      - src: .release/completions/blr.fish
        dst: /usr/share/fish/vendor_completions.d/blr.fish
      - src: .release/man/*.1.gz
        dst: /usr/share/man/man1/
      - src: LICENSE
        dst: /usr/share/doc/blr/copyright

checksum:
  extra_files:
    - glob: dist/*.whl

release:
  extra_files:
    - glob: dist/*.whl

changelog:
  disable: true
