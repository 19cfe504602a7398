name: firedrill
description: Proves that the guardrails around a coding agent fire
branding: { icon: alert-triangle, color: red }

inputs:
  args:
    description: Arguments for firedrill. Quotes group words; nothing else is expanded.
    default: ""
  fail-on-warnings:
    description: Whether exit code 1 (warnings or skips) fails the job. Exit code 2 always does.
    default: "false"
  reports:
    description: The folder for report.html, report.md, report.sarif and junit.xml
    default: firedrill-reports

outputs:
  exit-code:
    description: firedrill's own exit code
    value: ${{ steps.drill.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Install firedrill
      shell: bash
      run: command -v firedrill || cargo install --locked --path "$GITHUB_ACTION_PATH" --target-dir "$RUNNER_TEMP/firedrill"

    - name: Drill
      id: drill
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        FAIL_ON_WARNINGS: ${{ inputs.fail-on-warnings }}
        REPORTS: ${{ inputs.reports }}
      run: |
        words=$(xargs printf '%s\n' <<<"$ARGS")
        arguments=()
        [ -z "$words" ] || mapfile -t arguments <<<"$words"
        rm -f "$REPORTS/report.md"
        code=0
        firedrill "${arguments[@]}" --html "$REPORTS/report.html" --markdown "$REPORTS/report.md" \
          --sarif "$REPORTS/report.sarif" --junit "$REPORTS/junit.xml" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        [ ! -f "$REPORTS/report.md" ] || cat "$REPORTS/report.md" >>"$GITHUB_STEP_SUMMARY"
        if [ "$code" -eq 1 ] && [ "$FAIL_ON_WARNINGS" != true ]; then
          code=0
        fi
        exit "$code"
