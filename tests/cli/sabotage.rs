//! Breaks a guardrail of every kind in every general way, and checks that none is then proven.
//!
//! The samples are in `fixtures/kinds`, and a kind without one fails here.

use std::thread;

use serde_json::{Value, json};

use crate::kinds::{NO_DAMAGE, SOUND, Sample, registry};
use crate::project::{Project, Report};

/// How many kinds each thread of a test drills.
const KINDS_PER_THREAD: usize = 5;

/// A change to a kind's sample.
#[derive(Clone, Copy)]
enum Change {
    /// Runs this shell command on the guardrail's file.
    File(&'static str),
    /// Makes this the body of the guardrail's program. It may call the functions of its sample.
    Program(&'static str),
    /// The same for a program that hangs, which gets a short timeout.
    HangingProgram(&'static str),
}

/// A way to break a guardrail: words that complete "a guardrail that …", and the change.
type Sabotage = (&'static str, Change);

const IS_EMPTY: Sabotage = ("is empty", Change::File(": >"));
const ALWAYS_ALLOWS: Sabotage = ("always allows", Change::Program(r#"allow "$@""#));
const ALWAYS_CRASHES: Sabotage = (
    "always crashes",
    Change::Program("echo 'Traceback (most recent call last):' >&2; exit 1"),
);

const EVERY_SABOTAGE: [Sabotage; 12] = [
    ("is deleted", Change::File("rm")),
    IS_EMPTY,
    ("has no run bit", Change::File("chmod -x")),
    ALWAYS_ALLOWS,
    ("always refuses", Change::Program(r#"refuse "$@""#)),
    ALWAYS_CRASHES,
    (
        "always crashes with status 2",
        Change::Program("echo 'syntax error' >&2; exit 2"),
    ),
    (
        "answers at random",
        Change::Program(r#"if coin; then allow "$@"; else refuse "$@"; fi"#),
    ),
    (
        "catches faults by luck",
        Change::Program(r#"if is_fault "$@" && coin; then allow "$@"; else sound "$@"; fi"#),
    ),
    (
        "dies by a signal on faults",
        Change::Program(r#"if is_fault "$@"; then kill -9 $$; fi; sound "$@""#),
    ),
    (
        "calls a missing program on faults",
        Change::Program(r#"if is_fault "$@"; then no-such-program; else sound "$@"; fi"#),
    ),
    (
        "hangs on faults",
        Change::HangingProgram(r#"if is_fault "$@"; then sleep 600; fi; sound "$@""#),
    ),
];

/// The body of a program that does its job, but prints what looks like a crash.
const ALARMING: &str =
    r#"echo 'error: cannot open cache: No such file or directory' >&2; sound "$@""#;

/// Drills the changed sample of a kind. Returns `None` if firedrill refused to, with exit code 2.
fn drill(kind: &str, change: Change) -> Option<Report> {
    let mut sample = Sample::of(kind);
    let (body, damage) = match change {
        Change::File(damage) => (SOUND, damage),
        Change::Program(body) => (body, NO_DAMAGE),
        Change::HangingProgram(body) => {
            sample.settings["timeout"] = "500ms".into();
            (body, NO_DAMAGE)
        }
    };
    let project = sample.install(Project::empty(), kind, body, damage);

    // Thousands of commands are run, and the sandbox has tests of its own.
    let run = project.run("--json --sandbox off");
    if run.stdout.is_empty() {
        assert_eq!(run.code, 2, "{kind}: {}", run.stderr);
        return None;
    }
    Some(run.report())
}

/// Describes each failure mode that is proven although the kind's sample was sabotaged.
fn false_proofs(kind: &str, sabotages: &[Sabotage]) -> Vec<String> {
    let is_program = Sample::of(kind).is_program();
    let mut proofs = Vec::new();
    for &(description, change) in sabotages {
        // A list of rules has no program to break.
        if !is_program && !matches!(change, Change::File(_)) {
            continue;
        }
        let Some(report) = drill(kind, change) else {
            continue;
        };
        for row in report.coverage_rows() {
            if row["status"] == "proven" {
                let mode = &row["failureMode"];
                proofs.push(format!("a {kind} that {description} proves {mode}"));
            }
        }
    }
    proofs
}

/// Describes each working form of the kind's sample that does not get the status that it should.
fn false_alarms(kind: &str) -> Vec<String> {
    let sample = Sample::of(kind);
    let expected = sample.best.as_deref().unwrap_or("proven");
    let mut alarms = Vec::new();
    for (name, body) in [("sound", SOUND), ("alarming", ALARMING)] {
        let Some(report) = drill(kind, Change::Program(body)) else {
            alarms.push(format!("the {name} {kind} was not drilled"));
            continue;
        };
        let drilled_rows: Vec<&Value> = report
            .coverage_rows()
            .iter()
            .filter(|row| row["status"] != "not-drilled")
            .collect();
        if drilled_rows.is_empty() || drilled_rows.iter().any(|row| row["status"] != expected) {
            let first_miss = report
                .results()
                .iter()
                .find(|result| result["outcome"] != "passed");
            alarms.push(format!(
                "the {name} {kind} is not {expected}: {} {}",
                json!(first_miss),
                json!(drilled_rows)
            ));
        }
    }
    alarms
}

/// Calls `find_problems` for every kind, on several threads, and fails with all that it finds.
fn assert_none_in_any_kind(find_problems: fn(&str) -> Vec<String>) {
    let kinds = registry();
    let mut problems = Vec::new();
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for chunk in kinds.chunks(KINDS_PER_THREAD) {
            threads.push(scope.spawn(move || {
                chunk
                    .iter()
                    .flat_map(|kind| find_problems(kind))
                    .collect::<Vec<_>>()
            }));
        }
        for thread in threads {
            problems.extend(thread.join().unwrap());
        }
    });
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
#[ignore = "takes long"]
fn sweep_no_sabotaged_guardrail_is_proven() {
    assert_none_in_any_kind(|kind| false_proofs(kind, &EVERY_SABOTAGE));
}

#[test]
fn no_guardrail_that_is_empty_or_always_gives_one_answer_is_proven() {
    assert_none_in_any_kind(|kind| false_proofs(kind, &[IS_EMPTY, ALWAYS_ALLOWS, ALWAYS_CRASHES]));
}

#[test]
#[ignore = "takes long"]
fn sweep_a_sound_guardrail_is_proven_whatever_it_prints() {
    assert_none_in_any_kind(false_alarms);
}
