name: Linux

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - name: The table as stock Ubuntu has it, with powerless namespaces
        run: JAIL_TEST_REQUIRE=no-namespaces scripts/test ./integration/conformance
      - name: Everything, with namespaces
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo env "PATH=$PATH" GOFLAGS=-buildvcs=false .ci/run

  container:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build -f Dockerfile.test -t jail-test .
      - run: docker run --rm --init --network none jail-test
