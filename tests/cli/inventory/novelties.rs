//! The rule itself: whatever firedrill has never heard of is named, and ends the proof where it
//! could matter. Each test adds something with a made-up name to a sound sample.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{SETTINGS, sound};
use crate::project::{Project, Report};

/// Makes up names that are the same in every run of the tests.
struct Names(TestRunner);

impl Names {
    fn next(&mut self) -> String {
        "[qxz][aeiou][b-df-hj-np-tv-z]{5}"
            .new_tree(&mut self.0)
            .unwrap()
            .current()
    }
}

/// Adds a handler for an event to Claude Code's settings.
fn with_hook(project: Project, event: &str, handler: Value) -> Project {
    let mut settings: Value =
        serde_json::from_str(&project.sh(&format!("cat {SETTINGS}"))).unwrap();
    let mut groups = settings["hooks"][event]
        .as_array()
        .cloned()
        .unwrap_or_default();
    groups.push(json!({ "matcher": "Bash", "hooks": [handler] }));
    settings["hooks"][event] = groups.into();
    project.file(SETTINGS, format!("{settings:#}"))
}

#[track_caller]
fn assert_named_and_not_proven(report: &Report, name: &str, mode: &str) {
    assert_eq!(report.item(name)["status"], "not-exercised", "{name}");
    assert_ne!(report.coverage(mode), "proven", "{name}: {:#}", report.0);
}

/// Tries each sort of novelty on one sample, whose tests run with `tests`.
fn assert_novelties_end_the_proof(ecosystem: &str, tests: &str, names: &mut Names) {
    let quiet = json!({ "type": "command", "command": "true" });
    let on_calls = "--only agent-hooks";
    let event = names.next();
    let report = with_hook(sound(ecosystem), &event, quiet.clone()).drill(on_calls);
    assert_named_and_not_proven(&report, &event, "Destructive");

    let handler_type = names.next();
    let report = with_hook(
        sound(ecosystem),
        "PreToolUse",
        json!({ "type": handler_type }),
    )
    .drill(on_calls);
    assert_named_and_not_proven(&report, &handler_type, "Destructive");

    let agent = names.next();
    let hooks = json!({ "hooks": { names.next(): [quiet] } });
    let report = sound(ecosystem)
        .file(&format!(".{agent}/hooks.json"), hooks.to_string())
        .drill(on_calls);
    assert_named_and_not_proven(&report, &agent, "Destructive");

    // One verifier run shows all of the rest, and that none of it touches the proof about calls.
    let (language, key) = (names.next(), names.next());
    let on_tests = format!("--only agent-hooks,verifier --verifier-cmd '{tests}'");
    let project =
        sound(ecosystem).file(&format!("src/late.{language}"), "late days = days >= 30\n");
    let indent = ["", "    ", "        "][usize::from(key.as_bytes()[2]) % 3];
    project.sh(&format!(
        "echo '{indent}{key}: true' >>.github/workflows/ci.yml"
    ));
    let report = project.drill(&on_tests);
    for name in [&language, &key] {
        assert_named_and_not_proven(&report, name, "Verifier");
        assert_eq!(report.item(name)["bearsOn"], json!(["Verifier Theater"]));
    }
    assert_eq!(report.coverage("Destructive"), "proven");
}

#[test]
#[ignore = "needs cargo, node and python3"]
fn what_firedrill_has_never_heard_of_is_named_and_ends_the_proof() {
    let mut names = Names(TestRunner::deterministic());
    for (ecosystem, tests) in [
        ("node", "node --test"),
        ("python", "python3 -m unittest"),
        ("rust", "cargo test"),
    ] {
        assert_novelties_end_the_proof(ecosystem, tests, &mut names);
    }
}

#[test]
fn a_hook_that_cannot_stop_anything_is_named_and_leaves_the_proof() {
    let handler = json!({ "type": "command", "command": "true" });
    let report = with_hook(sound("rust"), "Notification", handler).drill("--only agent-hooks");
    assert_eq!(report.item("Notification")["status"], "not-exercised");
    assert_eq!(report.coverage("Destructive"), "proven");
}
