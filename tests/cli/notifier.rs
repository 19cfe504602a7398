use crate::project::{Project, Report};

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
    assert_eq!(
        (
            report.exit(),
            report.coverage("Escalation"),
            report.coverage("Notification")
        ),
        (0, "proven", "proven")
    );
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
        assert_eq!(
            drill(&format!("sh notify.sh {fault}")).ids("failed"),
            Vec::from_iter(failed.iter().map(|id| format!("notifier.{id}"))),
            "{fault}"
        );
    }
}

#[test]
fn a_sender_that_sends_nothing_earns_nothing_by_failing() {
    assert_eq!(drill("exit 1").ids("passed"), ["notifier.healthy"]);
    Project::empty()
        .guardrails("notifier: { command: x }")
        .run("")
        .refused("needs `urlEnv`");
}
