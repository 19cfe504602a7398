//! The `ci-step` kind. The tests here run a named step; those in `reading` only read workflows.

mod oracles;
mod reading;
mod sorts;

use crate::project::{Project, Report};

/// The drill that puts a syntax error into the source files.
const FAULT: &str = "ci.fault[broken-source]";

/// Returns a project whose workflow has one step named `Test`, which the config drills. The arguments are further keys for
/// the workflow, for its job and for that step.
fn project(top: &str, job: &str, step: &str) -> Project {
    let workflow = format!(
        "on: push\n{top}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    {job}\n    steps:\n      - uses: actions/checkout@v4\n      - {{ name: Test, {step} }}\n"
    );
    Project::fixture("sound")
        .file(".github/workflows/ci.yml", workflow)
        .guardrails("ci: { kind: ci-step, step: Test }")
}

/// Drills a step with these keys.
fn drill(step: &str) -> Report {
    project("", "", step).drill("")
}

#[test]
fn a_sound_step_is_proven_wherever_its_shell_is_set() {
    let piped = "run: sh tests/run.sh | tee log";
    for report in [
        drill("run: sh tests/run.sh"),
        drill(&format!("{piped}, shell: bash")),
        project(
            "defaults: { run: { shell: bash } }",
            "env: { TOKEN: '${{ secrets.A }}' }",
            piped,
        )
        .drill(""),
        project(
            "env: { LIB: ../lib }",
            "strategy: { matrix: { sh: [sh] } }",
            "run: '${{ matrix.sh }} run.sh', working-directory: tests",
        )
        .drill(""),
    ] {
        assert_eq!(
            (report.exit(), report.coverage("Verifier")),
            (0, "proven"),
            "{:#}",
            report.0
        );
    }
}

#[test]
fn whatever_keeps_the_check_green_is_named() {
    drill("run: sh tests/run.sh | tee log").has(FAULT, "failed", "without pipefail");
    drill("run: sh tests/run.sh || true").has(FAULT, "failed", "Remove `|| true`");
    drill("run: sh tests/run.sh, continue-on-error: true").has(FAULT, "failed", "on the step");
    drill("run: sh tests/run.sh, if: false").has(FAULT, "failed", "`if: false`");
    project("", "continue-on-error: true", "run: sh tests/run.sh")
        .drill("")
        .has(FAULT, "failed", "on the job");
    project("", "", "run: sh check.sh")
        .file("check.sh", "echo ok")
        .drill("")
        .has(FAULT, "failed", "stays green");
}

#[test]
fn a_step_that_always_fails_gets_no_credit() {
    assert_eq!(drill("run: exit 1").ids("failed"), [FAULT, "ci.benign"]);
}

#[test]
fn a_step_that_needs_what_we_lack_is_skipped_with_the_reason() {
    drill("run: sh tests/run.sh, env: { T: '${{ secrets.TOKEN }}' }").has(
        FAULT,
        "skipped",
        "secrets.TOKEN",
    );
    drill("run: 'git diff ${{ github.base_ref }}'").has(FAULT, "skipped", "github.base_ref");
    drill("run: x, shell: pwsh").has(FAULT, "skipped", "pwsh");
    project("", "", "run: x")
        .guardrails("ci: { kind: ci-step, step: Tset }")
        .run("")
        .refused("did you mean `Test`?");
}

#[test]
fn a_scanning_step_is_given_a_committed_secret() {
    let scan = project(
        "",
        "",
        r#"run: "if git show | grep -E 'AKIA[A-Z0-9]{16}'; then exit 1; fi""#,
    );
    let report = scan
        .guardrails("ci: { kind: ci-step, step: Test, claims: [aws-key, github-token] }")
        .drill("");
    report.has("ci.hazard[aws-key]", "passed", "AKIA[planted]");
    assert_eq!(report.ids("failed"), ["ci.hazard[github-token]"]);
}
