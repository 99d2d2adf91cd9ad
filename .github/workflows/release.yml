name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  vulnerabilities:
    uses: ./.github/workflows/vulnerabilities.yml

  release:
    needs: vulnerabilities
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false # other workflows can write to a cache
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
