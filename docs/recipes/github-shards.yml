# Splits mutants and judge calls over four machines. The merged report decides.
name: firedrill-shards
on: workflow_dispatch
permissions:
  contents: read
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/firedrill@main
        with: { install-only: true }
      # A shard with findings still counts as done. One that wrote no report does not.
      - run: firedrill --mutants 200 --shard "$INDEX/4" --json > "$RUNNER_TEMP/$INDEX.json" || test -s "$RUNNER_TEMP/$INDEX.json"
        env:
          INDEX: ${{ matrix.index }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.index }}
          path: ${{ runner.temp }}/${{ matrix.index }}.json

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/firedrill@main
        with: { install-only: true }
      - uses: actions/download-artifact@v4
        with: { path: shards, merge-multiple: true }
      - run: firedrill report shards/*.json --allow-warnings --markdown "$GITHUB_STEP_SUMMARY"
