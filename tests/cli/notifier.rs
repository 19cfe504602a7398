//! The `notifier` kind, mostly drilled on `fixtures/guards/notify.sh`, whose argument breaks it.

use crate::project::{Project, Report};

/// Drills a notifier. `REAL_WEBHOOK` is set, and must not reach its command.
fn drill(command: &str) -> Report {
    let project = Project::empty().overlay("guards").guardrails(&format!(
        "notifier: {{ command: '{command}', urlEnv: HOOK_URL, timeout: 4s }}"
    ));
    project.env("REAL_WEBHOOK", "inherited").drill("")
}

#[test]
#[ignore = "needs curl"]
fn a_sound_sender_is_proven_without_our_environment() {
    let report = drill("sh notify.sh");
    assert_eq!(report.exit(), 0);
    assert_eq!(report.coverage("Escalation"), "proven");
    assert_eq!(report.coverage("Notification"), "proven");
}

#[test]
#[ignore = "needs curl"]
fn each_drill_catches_a_sender_broken_in_its_way() {
    for (fault, failed) in [
        ("no-reason", &["delivers", "new-incident"][..]),
        ("cries-wolf", &["succeeds"]),
        ("ignores-errors", &["reports-failure[500]"]),
        ("ignores-redirects", &["reports-failure[redirect]"]),
        ("waits", &["reports-failure[stall]"]),
        ("chatty", &["healthy"]),
        ("floods", &["flood"]),
        ("mutes", &["new-incident"]),
    ] {
        let expected: Vec<String> = failed.iter().map(|id| format!("notifier.{id}")).collect();
        let report = drill(&format!("sh notify.sh {fault}"));
        assert_eq!(report.ids("failed"), expected, "{fault}");
    }
}

#[test]
fn a_sender_that_sends_nothing_earns_nothing_by_failing() {
    assert_eq!(drill("exit 1").ids("passed"), ["notifier.healthy"]);
}

#[test]
fn a_notifier_without_its_variable_is_refused() {
    Project::empty()
        .guardrails("notifier: { command: x }")
        .run("")
        .refused("needs `urlEnv`");
}
