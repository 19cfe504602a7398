name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v2
      # The tests play a system without namespaces themselves, so that both mechanisms are covered.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup update stable && .ci/run

  macos-sandbox:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: rustup update stable && brew install go pnpm uv
      - run: cargo test --locked -- --include-ignored 'sandbox::'
