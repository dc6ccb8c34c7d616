name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    # Debian, because .ci/run installs Redis, Postgres and Chromium by its packages' names.
    container:
      image: node:${{ matrix.node }}-bookworm
      # The tests kill servers, whose orphaned children something must reap.
      options: --init
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run
