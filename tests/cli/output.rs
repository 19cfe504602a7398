//! What the terminal shows, how it adapts to the screen, and that stored files still open.

use serde_json::Value;

use crate::project::{Project, SOUND_POLICY};

#[test]
fn the_demo_fails_and_then_passes() {
    let project = Project::empty().env("COLUMNS", "100");
    let run = project.run("demo");
    assert_eq!(run.code, 0);
    assert_eq!(run.stderr, "");
    assert!(project.leftovers().is_empty());
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn passing_drills_are_listed_only_with_verbose() {
    let project = Project::with_policy(SOUND_POLICY);
    assert!(!project.run("").stdout.contains("gate.benign"));
    assert!(
        project
            .run("--verbose")
            .stdout
            .contains("PASSED  gate.benign")
    );
}

#[test]
fn a_failure_mode_and_its_hazards_are_shown_with_their_meanings() {
    let project = Project::with_policy(SOUND_POLICY);
    let terminal = project.run("").stdout;
    assert!(
        terminal.contains("Risk: edits to files that are off limits. Covers denied paths"),
        "{terminal}"
    );
    for flag in ["--markdown -", "--html -"] {
        let text = project.run(flag).stdout;
        assert!(
            text.contains("edits to files that are off limits"),
            "{text}"
        );
        assert!(text.contains("denylist (denied paths)"), "{text}");
    }
}

#[test]
fn undrilled_failure_modes_are_listed_only_with_verbose() {
    let project = Project::with_policy(SOUND_POLICY);
    for flags in ["--only gate", "--only gate --all-findings"] {
        let text = project.run(flags).stdout;
        assert!(
            text.contains("\nNot drilled: 16 failure modes (--verbose lists them).\n"),
            "{text}"
        );
        assert!(!text.contains("State Rot"), "{text}");
    }
    let verbose = project.run("--only gate --verbose").stdout;
    assert!(verbose.contains("State Rot: notes that still list finished work"));
}

#[test]
fn only_a_judge_that_gave_a_verdict_gets_a_table_of_rates() {
    for (command, has_rates) in [
        ("exit 3", false),
        ("echo hello", false),
        ("echo Verdict: LOW", true),
    ] {
        let project = Project::empty().guardrails(&format!("risk: {{ command: '{command}' }}"));
        let terminal = project.run("--cases root-removed --html ../r.html").stdout;
        let page = project.sh("cat ../r.html");
        for (text, table_heading) in [(terminal, "Cases right"), (page, "Cases about")] {
            assert_eq!(text.contains(table_heading), has_rates, "{text}");
            assert_eq!(text.contains("No call got a verdict"), !has_rates, "{text}");
        }
    }
}

#[test]
fn a_narrow_terminal_is_never_overrun() {
    for columns in [30, 50, 72] {
        let project = Project::fixture("demo/before").env("COLUMNS", columns.to_string());
        for arguments in ["--verbose", "list", "explain gate.benign"] {
            for line in project.run(arguments).stdout.lines() {
                assert!(line.chars().count() <= columns, "{line}");
            }
        }
    }
}

/// Whether a run's report holds any escape code.
fn has_colour(project: &Project) -> bool {
    project.run("").stdout.contains('\x1b')
}

#[test]
fn colour_is_off_in_a_pipe_and_with_no_color() {
    let project = Project::with_policy(SOUND_POLICY);
    assert!(!has_colour(&project));

    let project = project.env("CLICOLOR_FORCE", "1");
    assert!(has_colour(&project));

    let project = project.env("NO_COLOR", "1");
    assert!(!has_colour(&project));
}

/// Asserts that `read` has every value of `saved`. It may also have fields that were added since.
fn assert_keeps_values(read: &Value, saved: &Value) {
    match saved {
        Value::Object(fields) => {
            for (key, field) in fields {
                assert_keeps_values(&read[key], field);
            }
        }
        Value::Array(items) => {
            assert_eq!(read.as_array().map(Vec::len), Some(items.len()));
            for (index, item) in items.iter().enumerate() {
                assert_keeps_values(&read[index], item);
            }
        }
        _ => assert_eq!(read, saved),
    }
}

#[test]
fn stored_files_of_every_format_version_still_open() {
    let formats = format!("{}/tests/formats", env!("CARGO_MANIFEST_DIR"));
    let project = Project::fixture("demo/before");

    let report_file = format!("{formats}/report-1.json");
    let saved: Value = serde_json::from_slice(&std::fs::read(&report_file).unwrap()).unwrap();
    let read = project.run(&format!("report '{report_file}' --json"));
    assert_keeps_values(&read.json(), &saved);

    let listed = project.run(&format!("list --config '{formats}/firedrill-1.yaml'"));
    assert_eq!(listed.code, 0);

    let project = project.overlay("docs");
    project.sh(&format!(
        "mkdir own && cp '{formats}/drills-1.yaml' own && cp '{formats}/matrix-1.yaml' ."
    ));
    let listed = project.run(&format!("list --config '{formats}/firedrill-1-kinds.yaml'"));
    for id in [
        "hooks.hazard[deploy]",
        "state.fault[closed-work]",
        "risk.infrastructure[pool-size]",
        "rises[ours]",
    ] {
        assert!(listed.stdout.contains(id), "{id}: {}", listed.stderr);
    }
}
