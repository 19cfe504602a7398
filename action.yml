name: firedrill
description: Proves that the guardrails around a coding agent fire
branding: { icon: alert-triangle, color: red }

inputs:
  args:
    description: Arguments for firedrill. Quotes group words; nothing else is expanded.
    default: ""
  fail-on-warnings:
    description: Whether exit code 1 (warnings or skips) fails the job. Exit code 2 always does, and so does a claim or a control that could not be drilled.
    default: "false"
  install-only:
    description: Whether to only put firedrill on PATH, for later steps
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
    - name: Look for firedrill
      id: look
      shell: bash
      env:
        REPOSITORY: ${{ github.server_url }}/${{ github.action_repository || github.repository }}
      run: |
        # Another tool has the same name, so the one on PATH counts only if its help is ours.
        case $(firedrill --help 2>/dev/null </dev/null || true) in
          *"guardrails around a coding agent"*) exit ;;
        esac
        sources=$("$GITHUB_ACTION_PATH/scripts/source-id")
        echo "key=firedrill-$RUNNER_OS-$RUNNER_ARCH-$sources" >>"$GITHUB_OUTPUT"
        echo "repository=$REPOSITORY" >>"$GITHUB_OUTPUT"

    - name: Restore an earlier build
      id: cache
      if: steps.look.outputs.key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/firedrill-bin
        key: ${{ steps.look.outputs.key }}

    - name: Install firedrill
      if: steps.look.outputs.key
      shell: bash
      env:
        FIREDRILL_INSTALL_DIR: ${{ runner.temp }}/firedrill-bin
        FIREDRILL_REPOSITORY: ${{ steps.look.outputs.repository }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/launch" --version
        echo "$FIREDRILL_INSTALL_DIR" >>"$GITHUB_PATH"

    # Before the drills, so that a job which they fail keeps it too.
    - name: Keep the build
      if: steps.look.outputs.key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/firedrill-bin
        key: ${{ steps.look.outputs.key }}

    # Ubuntu forbids user namespaces. Without them the sandbox refuses more, and this machine is thrown away.
    - name: Allow user namespaces
      if: runner.environment == 'github-hosted'
      shell: bash
      run: |
        if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          sudo -n sysctl kernel.apparmor_restrict_unprivileged_userns=0 || true
        fi

    - name: Drill
      id: drill
      if: inputs.install-only != 'true'
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        FAIL_ON_WARNINGS: ${{ inputs.fail-on-warnings }}
        REPORTS: ${{ inputs.reports }}
      run: |
        words=$(xargs printf '%s\n' <<<"$ARGS")
        set --
        [ -z "$words" ] || while IFS= read -r word; do set -- "$@" "$word"; done <<<"$words"
        rm -f "$REPORTS/report.md" "$REPORTS/report.sarif"
        code=0
        firedrill "$@" --html "$REPORTS/report.html" --markdown "$REPORTS/report.md" \
          --sarif "$REPORTS/report.sarif" --junit "$REPORTS/junit.xml" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        [ ! -f "$REPORTS/report.md" ] || cat "$REPORTS/report.md" >>"$GITHUB_STEP_SUMMARY"
        # A run that could not do what was asked, such as drill a claimed hazard, is never let through.
        if [ "$code" -eq 1 ] && [ "$FAIL_ON_WARNINGS" != true ] && ! grep -qs '"incomplete": true' "$REPORTS/report.sarif"; then
          code=0
        fi
        exit "$code"
