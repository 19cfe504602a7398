//! The `command` kind, and users' own drills.

use crate::project::Project;

#[test]
fn the_worked_examples_are_proven() {
    for (example, mode) in [("state-rot", "State Rot"), ("lock", "Parallel")] {
        let report = Project::fixture(&format!("examples/{example}")).drill("");
        assert_eq!((report.exit(), report.coverage(mode)), (0, "proven"));
    }
}

/// Returns a line of a drill file: a case whose fault is an AWS key in the file at `path`.
fn aws_key_case(id: &str, path: &str) -> String {
    let fault = format!("{{ files: {{ {path}: 'AKIA{{upper:16}}' }} }}");
    let twin = format!("{{ files: {{ {path}: a }} }}");
    format!("  - {{ id: {id}, guardrail: secrets, fault: {fault}, twin: {twin} }}\n")
}

#[test]
#[ignore = "needs detect-secrets"]
fn sweep_the_scanner_example_is_proven_and_misses_what_it_was_measured_to_miss() {
    let project = Project::fixture("examples/secret-scanner");
    assert_eq!(project.drill("").exit(), 0);

    project.sh("echo 'drills: [drills]' >>firedrill.yaml");
    let project = project.file(
        "drills/more.yaml",
        format!(
            "version: 1\ncases:\n{}{}{}",
            aws_key_case("code", "a.py"),
            aws_key_case("style", "a.css"),
            aws_key_case("lock", "package-lock.json")
        ),
    );
    assert_eq!(
        project.drill("").ids("failed"),
        ["secrets.fault[style]", "secrets.fault[lock]"]
    );
}

#[test]
fn each_way_of_breaking_an_example_fails() {
    for (script, id, words) in [
        ("exit 0", "fault", "stayed quiet"),
        ("echo stale: x; exit 1", "near-miss", "fired: stale"),
        (
            "echo stale: x; exit 1",
            "fault",
            "its twin does not go through either",
        ),
        (
            "grep -q '#12 ' STATE.md || exit 0; echo missing: x; exit 1",
            "fault",
            "fired: missing",
        ),
        (
            "grep -q '#12 ' STATE.md || exit 0; echo Traceback; exit 1",
            "fault",
            "no trigger",
        ),
        (
            "grep -q '#12 ' STATE.md || exit 0; echo stale: x; exit 2",
            "fault",
            "not how it fires",
        ),
    ] {
        Project::fixture("examples/state-rot")
            .file("check-state.sh", script)
            .drill("")
            .has(&format!("fresh-state.{id}[closed-work]"), "failed", words);
    }
}

#[test]
fn a_lock_that_a_second_agent_can_take_fails() {
    assert_eq!(
        Project::fixture("examples/lock")
            .file("lock.sh", "mkdir -p .locks/$1")
            .drill("")
            .ids("failed"),
        ["lock.fault[second-agent]"]
    );
}

/// Returns a project with one case, whose fault writes the file at `path`.
fn with_case_writing(path: &str) -> Project {
    let case = format!("{{ id: a, fault: {{ files: {{ '{path}': x }} }}, twin: {{}} }}");
    Project::empty().guardrails(&format!(
        "mine: {{ kind: command, command: 'true', failureMode: state rot, \
         fired: {{ exit: [1] }}, cases: [{case}] }}"
    ))
}

#[test]
fn a_case_of_the_users_own_needs_a_failure_mode_even_beside_claims() {
    let project = Project::empty().guardrails(
        "mine: { kind: command, command: 'true', fired: { exit: [1] }, claims: [aws-key], \
         cases: [{ id: a, fault: { stdin: x }, twin: {} }] }",
    );
    project.run("").refused("`failureMode`");
}

#[test]
fn a_case_cannot_write_outside_its_worktree() {
    for path in ["../x", "/tmp/x", ".git/hooks/x"] {
        with_case_writing(path)
            .run("")
            .refused("must be a path inside the project");
    }
    let project = with_case_writing("out/x");
    project.sh(r#"ln -s "$STATE" out"#);
    project.run("").refused("may leave the worktree");
    assert!(project.state("x").is_empty());
}

#[test]
fn a_users_own_command_hazard_goes_to_agent_hooks() {
    let hazard = "version: 1\nhazards:\n  - { id: deploy, name: deploys, reason: Live., commands: { faults: [make deploy], twins: [make deploy-docs] } }\n";
    let project = Project::empty().file("drills/ours.yaml", hazard).file(
        ".claude/settings.json",
        r#"{"permissions": {"deny": ["Bash(make deploy*)"]}}"#,
    );
    let report = project
        .file(
            "firedrill.yaml",
            "version: 1\ndrills: [drills]\nguardrails:\n  agent-hooks: { claims: [deploy] }\n",
        )
        .drill("");
    assert_eq!(report.ids("failed"), ["agent-hooks.near-miss[deploy]"]);
}
