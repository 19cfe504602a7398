//! What could go wrong while nobody watches: nesting, a hangup, a full disk, and files that are passed over.

use crate::project::{Project, SOUND_POLICY};

#[test]
fn a_guardrail_that_runs_firedrill_is_not_drilled_inside_its_own_drill() {
    let command =
        r#"echo >>"$STATE/runs"; "$FIREDRILL" >>"$STATE/inner" 2>&1 && ! grep -q BAD note"#;
    let guardrail = format!(
        "own: {{ kind: command, command: {command:?}, failureMode: State Rot, fired: {{ exit: [1] }}, cases: [{{ id: a, fault: {{ files: {{ note: BAD }} }}, twin: {{ files: {{ note: fine }} }} }}] }}"
    );
    let project = Project::empty().guardrails(&guardrail).committed();
    assert_eq!(project.drill("").coverage("State"), "proven");

    // Each inner run said that it leaves the guardrail out.
    let inner_output = project.state("inner");
    let notes = inner_output
        .iter()
        .filter(|line| line.contains("its own drill"));
    assert_eq!(project.state("runs").len(), notes.count());

    // Three runs around this one are too many.
    project
        .env("FIREDRILL_DRILLING", "a,b,c")
        .run("")
        .refused("without end");
}

#[test]
fn a_hangup_that_is_ignored_stays_ignored_and_no_git_object_gets_a_new_time() {
    let project = Project::fixture("sound");
    project.sh("cp lib/names.sh copy; find .git -type f -exec touch -d 2020-01-01 {} +");
    let run = project.run_after(
        "trap '' HUP; export RUN=$$",
        r#"--json --mutants 1 --sandbox off --setup 'kill -HUP $RUN; sleep 0.2'"#,
    );
    assert_eq!(run.report().exit(), 0);
    assert_eq!(project.sh("find .git -type f -newermt 2020-01-02"), "");
}

#[test]
fn an_ignored_file_that_does_not_fit_keeps_no_other_from_being_copied() {
    let guardrail = "own: { kind: command, command: 'sh local.sh || exit 127; ! grep -q BAD', failureMode: State Rot, fired: { exit: [1] }, cases: [{ id: a, fault: { stdin: BAD }, twin: { stdin: fine } }] }";
    let project = Project::empty()
        .guardrails(guardrail)
        .file(".gitignore", "local.sh\ndata\n")
        .file("local.sh", "true")
        .committed();
    let report = project
        .run_after(
            "truncate -s 64M data; trap '' XFSZ; ulimit -f 2048",
            "--json",
        )
        .report();
    assert!(
        report.exit() == 0 && report.notes().contains("no room to copy data"),
        "{:#}",
        report.0
    );
}

#[test]
fn a_file_that_looks_meant_for_firedrill_and_is_not_read_is_named() {
    let project =
        Project::with_policy(SOUND_POLICY).guardrails("breaker: { tokenBudget: 9 }\ndrills: [own]");
    project.run("").refused("cannot read the folder own");

    // The backup and the notes are not meant as drill files, so they get no warning.
    let drill_file = "version: 1\nhazards: []\n";
    let report = project
        .file("own/a.ymal", drill_file)
        .file("own/a.yaml~", drill_file)
        .file("own/notes.txt", "Ours.")
        .file("firedrill.yml", "version: 1")
        .drill("");
    assert_eq!(
        report.ids("warned"),
        ["config.unread[firedrill.yml]", "config.unread[own/a.ymal]"]
    );
}
