name: macOS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  seatbelt:
    runs-on: macos-15
    timeout-minutes: 30
    env:
      JAIL_TEST_REQUIRE: seatbelt
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - name: The conformance table
        run: go test -count=1 ./seatbelt ./integration/conformance
      - name: Everything else
        if: ${{ !cancelled() }}
        run: go test -count=1 -timeout=25m ./...
