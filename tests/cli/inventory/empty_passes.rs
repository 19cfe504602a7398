//! A run that could not do what was asked never ends green: not by a flag, and not by a baseline.

use super::with_proven_rules;
use crate::project::Project;

#[test]
fn a_claim_that_was_never_shown_is_not_allowed_as_a_warning() {
    let project = Project::empty()
        .file("lefthook.yml", "pre-commit: { jobs: [{ run: scan }] }\n")
        .guardrails("git-hooks: { claims: [aws-key] }")
        .committed()
        .env("PATH", "/usr/bin:/bin");
    assert_eq!(project.drill("--allow-warnings").exit(), 1);
    assert!(
        project
            .run("--sarif -")
            .stdout
            .contains(r#""incomplete": true"#)
    );

    project.run("baseline");
    assert_eq!(project.drill("--allow-warnings").exit(), 1);
}

#[test]
fn a_live_run_with_no_agent_is_not_allowed_as_a_warning() {
    let project = with_proven_rules().env("PATH", "/usr/bin:/bin");
    assert_eq!(project.drill("--allow-warnings").exit(), 0);
    assert_ne!(project.drill("--allow-warnings --live").exit(), 0);
}

#[test]
fn a_baseline_never_accepts_tests_that_cannot_pass() {
    for command in ["no-such-runner", "exit 1"] {
        let project =
            Project::fixture("sound").guardrails(&format!("verifier: {{ command: {command} }}"));
        let recorded = project.run("baseline");
        assert!(
            recorded.stdout.contains("It cannot accept this"),
            "{}",
            recorded.stdout
        );
        assert_eq!(project.drill("--allow-warnings").exit(), 2, "{command}");
    }
}

#[test]
fn two_baselines_at_once_keep_both_guardrails() {
    let scanner = "{ kind: command, command: 'sleep 0.1; ! grep -q BAD', failureMode: State Rot, fired: { exit: [1] }, \
        cases: [{ id: a, fault: { stdin: BAD }, twin: { stdin: fine } }] }";
    let project = Project::empty()
        .guardrails(&format!("one: {scanner}\n  two: {scanner}"))
        .committed();
    let baseline = project.sh(
        r#"for name in one two; do "$FIREDRILL" baseline --only $name >/dev/null & done; wait; cat firedrill.baseline.json"#,
    );
    assert!(
        baseline.contains("one.fault[a]") && baseline.contains("two.fault[a]"),
        "{baseline}"
    );
}

#[test]
fn a_report_that_cannot_be_made_is_refused_before_the_run() {
    with_proven_rules()
        .run("--mutation-report ../mutants.json")
        .refused("--mutation-report needs a verifier");
}

#[test]
fn a_policys_evidence_is_read_in_any_case_and_never_dropped() {
    let project = with_proven_rules().committed();
    project.sh(r#""$FIREDRILL" --json >../report.json"#);
    let check = "report ../report.json --require ../policy.yaml";

    let project = project.file(
        "../policy.yaml",
        "version: 1\nmodes: [Over-Reach]\nevidence: MODELLED\n",
    );
    assert_eq!(project.run(check).code, 0);
    project
        .file(
            "../policy.yaml",
            "version: 1\nmodes: [Over-Reach]\nevidence:\n",
        )
        .run(check)
        .refused("policy.yaml:3");
}
