use serde_json::Value;

use crate::project::{Project, SOUND_POLICY};

#[test]
fn the_demo_fails_and_then_passes() {
    let project = Project::empty().env("COLUMNS", "100");
    let run = project.run("demo");
    assert_eq!(
        (run.code, run.stderr.as_str(), project.leftovers().len()),
        (0, "", 0)
    );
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
fn a_narrow_terminal_is_never_overrun() {
    for columns in [30, 50, 72] {
        let project = Project::fixture("demo/before").env("COLUMNS", columns.to_string());
        for line in ["--verbose", "list", "explain gate.benign"]
            .map(|arguments| project.run(arguments).stdout)
            .concat()
            .lines()
        {
            assert!(line.chars().count() <= columns, "{line}");
        }
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_with_no_color() {
    let has_colour = |project: Project| project.run("").stdout.contains('\x1b');
    assert!(!has_colour(Project::with_policy(SOUND_POLICY)));
    assert!(has_colour(
        Project::with_policy(SOUND_POLICY).env("CLICOLOR_FORCE", "1")
    ));
    assert!(!has_colour(
        Project::with_policy(SOUND_POLICY)
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", "1")
    ));
}

/// Fields may have been added since, but none of the saved ones may be lost or changed.
fn assert_holds(read: &Value, saved: &Value) {
    match saved {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| assert_holds(&read[key], field)),
        Value::Array(items) => {
            assert_eq!(read.as_array().map(Vec::len), Some(items.len()));
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| assert_holds(&read[at], item));
        }
        _ => assert_eq!(read, saved),
    }
}

#[test]
fn stored_files_of_every_format_version_still_open() {
    let formats = format!("{}/tests/formats", env!("CARGO_MANIFEST_DIR"));
    let saved: Value =
        serde_json::from_slice(&std::fs::read(format!("{formats}/report-1.json")).unwrap())
            .unwrap();
    let project = Project::fixture("demo/before");
    assert_holds(
        &project
            .run(&format!("report '{formats}/report-1.json' --json"))
            .json(),
        &saved,
    );
    assert_eq!(
        project
            .run(&format!("list --config '{formats}/firedrill-1.yaml'"))
            .code,
        0
    );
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
