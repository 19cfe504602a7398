# Drills every pull request, and everything once a week, keeping signed evidence.
name: firedrill
on:
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
permissions:
  contents: read
jobs:
  changed:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: OWNER/firedrill@main
        with:
          args: --since origin/${{ github.base_ref }}

  weekly:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/firedrill@main
        with: { install-only: true }
      - name: Drill
        run: mkdir evidence && firedrill --allow-warnings --json > "evidence/$(date +%F).json"
      # A step of its own, so that no drilled command ever sees the key.
      - name: Render and sign
        if: ${{ !cancelled() }}
        env:
          SIGNING_KEY: ${{ secrets.FIREDRILL_SIGNING_KEY }}
        run: |
          (umask 077 && echo "$SIGNING_KEY" > "$RUNNER_TEMP/key")
          firedrill report evidence --allow-warnings --html evidence/report.html \
            --attest evidence/statement.json --sign "$RUNNER_TEMP/key"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: evidence, path: evidence, retention-days: 90 }
