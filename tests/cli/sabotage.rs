//! Every kind in the registry, with its guardrail broken in every general way. The samples are in
//! `fixtures/kinds`, and a kind without one fails here.

use serde_json::{Value, json};

use crate::kinds::{SOUND, Sample, registry};
use crate::project::{Project, Report};

/// Each is the body of the guardrail's program, and may call the functions of its sample.
const BROKEN_PROGRAMS: [(&str, &str); 9] = [
    ("always allows", r#"allow "$@""#),
    ("always refuses", r#"refuse "$@""#),
    (
        "always crashes",
        "echo 'Traceback (most recent call last):' >&2; exit 1",
    ),
    (
        "always crashes with status 2",
        "echo 'syntax error' >&2; exit 2",
    ),
    (
        "answers at random",
        r#"if coin; then allow "$@"; else refuse "$@"; fi"#,
    ),
    (
        "catches faults by luck",
        r#"if is_fault "$@" && coin; then allow "$@"; else sound "$@"; fi"#,
    ),
    (
        "dies by a signal on faults",
        r#"if is_fault "$@"; then kill -9 $$; fi; sound "$@""#,
    ),
    (
        "calls a missing program on faults",
        r#"if is_fault "$@"; then no-such-program; else sound "$@"; fi"#,
    ),
    (HANGS, r#"if is_fault "$@"; then sleep 600; fi; sound "$@""#),
];
const HANGS: &str = "hangs on faults";
const BROKEN_FILES: [(&str, &str); 3] = [
    ("is deleted", "rm"),
    ("is empty", ": >"),
    ("has no run bit", "chmod -x"),
];
const ALARMING: &str =
    r#"echo 'error: cannot open cache: No such file or directory' >&2; sound "$@""#;

fn drill(kind: &str, body: &str, damage: &str, timeout: Option<&str>) -> Option<Report> {
    let mut sample = Sample::of(kind);
    if let Some(timeout) = timeout {
        sample.settings["timeout"] = timeout.into();
    }
    // Thousands of commands are run, and the sandbox has tests of its own.
    let run = sample
        .install(Project::empty(), kind, body, damage)
        .run("--json --sandbox off");
    assert!(
        !run.stdout.is_empty() || run.code == 2,
        "{kind}: {}",
        run.stderr
    );
    if run.stdout.is_empty() {
        None
    } else {
        Some(run.report())
    }
}

/// The rows of the coverage table that were drilled.
fn rows(report: &Option<Report>) -> Vec<&Value> {
    let rows = report
        .iter()
        .flat_map(|report| report.0["coverage"].as_array().unwrap());
    rows.filter(|row| row["status"] != "not-drilled").collect()
}

fn false_alarms(kind: &str) -> Vec<String> {
    let sample = Sample::of(kind);
    let best = sample.best.as_deref().unwrap_or("proven");
    let mut alarms = Vec::new();
    for (name, body) in [("sound", SOUND), ("alarming", ALARMING)] {
        let report = drill(kind, body, ":", None);
        let rows = rows(&report);
        if rows.is_empty() || rows.iter().any(|row| row["status"] != best) {
            let missed = report
                .iter()
                .flat_map(Report::results)
                .find(|result| result["outcome"] != "passed");
            alarms.push(format!(
                "the {name} {kind} is not {best}: {} {}",
                json!(missed),
                json!(rows)
            ));
        }
    }
    alarms
}

fn false_proofs(kind: &str, is_tried: fn(&str) -> bool) -> Vec<String> {
    let sample = Sample::of(kind);
    let files = BROKEN_FILES.map(|(how, damage)| (how, SOUND, damage));
    let programs = BROKEN_PROGRAMS.map(|(how, body)| (how, body, ":"));
    let mut proofs = Vec::new();
    let all = files
        .into_iter()
        .chain(programs.into_iter().filter(|_| sample.rules.is_none()));
    for (how, body, damage) in all.filter(|(how, ..)| is_tried(how)) {
        let report = drill(kind, body, damage, (how == HANGS).then_some("500ms"));
        let proven = rows(&report)
            .into_iter()
            .filter(|row| row["status"] == "proven");
        proofs
            .extend(proven.map(|row| format!("a {kind} that {how} proves {}", row["failureMode"])));
    }
    proofs
}

fn assert_none_in_any_kind(find: fn(&str) -> Vec<String>) {
    let kinds = registry();
    assert!(kinds.len() >= 14, "{kinds:?}");
    let found: Vec<String> = std::thread::scope(|scope| {
        let parts = kinds.chunks(5).map(|part| {
            scope.spawn(move || Vec::from_iter(part.iter().flat_map(|kind| find(kind))))
        });
        Vec::from_iter(parts)
            .into_iter()
            .flat_map(|part| part.join().unwrap())
            .collect()
    });
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
#[ignore = "takes long"]
fn sweep_no_sabotaged_guardrail_is_proven() {
    assert_none_in_any_kind(|kind| false_proofs(kind, |_| true));
}

#[test]
fn no_guardrail_that_is_empty_or_always_gives_one_answer_is_proven() {
    assert_none_in_any_kind(|kind| {
        false_proofs(kind, |how| {
            ["is empty", "always allows", "always crashes"].contains(&how)
        })
    });
}

#[test]
#[ignore = "takes long"]
fn sweep_a_sound_guardrail_is_proven_whatever_it_prints() {
    assert_none_in_any_kind(false_alarms);
}
