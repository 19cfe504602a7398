# Drills a list of repositories each week, and holds them all to the policy.yaml of this one.
name: firedrill-fleet
on:
  workflow_dispatch:
  schedule:
    - cron: "41 3 * * 1"
permissions:
  contents: read
jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      repositories: ${{ steps.list.outputs.repositories }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "repositories=$(yq --output-format json --indent 0 .repositories policy.yaml)" >> "$GITHUB_OUTPUT"

  drill:
    needs: list
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        repository: ${{ fromJSON(needs.list.outputs.repositories) }}
    steps:
      # The repository's own hooks and tests run here, so the token is not left where they could read it.
      - uses: actions/checkout@v4
        with:
          repository: ${{ matrix.repository }}
          token: ${{ secrets.FLEET_READ_TOKEN }}
          persist-credentials: false
      - uses: OWNER/firedrill@main
        with: { install-only: true }
      # A repository with findings still counts as done. One that gives no report fails the policy below.
      - run: firedrill --json > "$RUNNER_TEMP/report.json" || test -s "$RUNNER_TEMP/report.json"
      - uses: actions/upload-artifact@v4
        with:
          name: report-${{ strategy.job-index }}
          path: ${{ runner.temp }}/report.json

  merge:
    needs: drill
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/firedrill@main
        with: { install-only: true }
      - uses: actions/download-artifact@v4
        with: { path: reports }
      - run: |
          mkdir -p reports
          firedrill report reports --require policy.yaml --allow-warnings \
            --html fleet.html --csv fleet.csv --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: fleet, path: fleet.* }
