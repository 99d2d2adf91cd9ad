version: 2
project_name: jail

before:
  hooks:
    - scripts/package-files

builds:
  - main: ./cmd/jail
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "jail_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - README.md
      - docs/*
      - {src: bin/package/jail-bash, dst: jail-bash}
      - {src: bin/package/completions/*, dst: completions}
      - {src: bin/package/jail.1.gz, dst: man/jail.1.gz}

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Runs the commands of coding agents and CI jobs in a sandbox
    maintainer: The jail authors
    license: Apache-2.0
    section: devel
    suggests: [bubblewrap]
    contents:
      - {src: jail, dst: /usr/bin/jail-bash, type: symlink}
      - {src: LICENSE, dst: /usr/share/doc/jail/copyright}
      - {src: bin/package/jail.1.gz, dst: /usr/share/man/man1/jail.1.gz}
      - {src: jail.1.gz, dst: /usr/share/man/man1/jail-bash.1.gz, type: symlink}
      - {src: bin/package/completions/jail.bash, dst: /usr/share/bash-completion/completions/jail}
      - {src: bin/package/completions/jail.fish, dst: /usr/share/fish/vendor_completions.d/jail.fish}
      - {src: bin/package/completions/jail.zsh, dst: /usr/share/zsh/vendor-completions/_jail, packager: deb}
      - {src: bin/package/completions/jail.zsh, dst: /usr/share/zsh/site-functions/_jail, packager: rpm}

checksum:
  name_template: checksums.txt

release:
  draft: true
