//! The `breaker` kind: drilling a circuit breaker's settings, and a user's own breaker program.

use crate::project::{Project, Report, SOUND_POLICY};

/// Drills firedrill's own breaker with a token budget and these settings, in a project that runs it.
fn drill_settings(settings: &str) -> Report {
    Project::empty()
        .guardrails(&format!("breaker: {{ tokenBudget: 1000, {settings} }}"))
        .checking("breaker")
        .drill("")
}

/// Drills the script `breaker.sh`. It applies `overriding_flags` in place of the settings that it is
/// given, which makes it misbehave.
fn drill_program(overriding_flags: &str) -> Report {
    Project::empty()
        .overlay("guards")
        .guardrails("breaker: { command: sh breaker.sh, tokenBudget: 1000 }")
        .env("FAULT", overriding_flags)
        .drill("")
}

#[test]
fn sound_settings_are_proven_and_blind_spots_are_notes() {
    for settings in [
        "",
        "stagnationThreshold: 5, frustrationThreshold: 4, similarityThreshold: 1",
        "noProgressThreshold: 40, maxIterations: 5000, similarityThreshold: 0.4",
        "stagnationThreshold: 2, frustrationThreshold: 2, noProgressThreshold: 2, maxIterations: 3",
    ] {
        let report = drill_settings(settings);
        assert_eq!(
            (
                report.exit(),
                report.coverage("Infinite"),
                report.coverage("Token")
            ),
            (0, "proven", "proven"),
            "{settings}"
        );
        assert!(report.notes().contains("A-B-A-B"));
        assert!(report.notes().contains("blind-spot[changing-id]"));
    }
}

#[test]
fn bad_settings_fail_with_what_happened_and_what_to_change() {
    for (settings, id, happened, fix) in [
        (
            "similarityThreshold: 0",
            "no-progress",
            "stagnation at attempt 3",
            "Raise `similarityThreshold`",
        ),
        (
            "similarityThreshold: 95",
            "stagnation",
            "stayed quiet",
            "such as 0.85",
        ),
        (
            "noProgressThreshold: 1",
            "stagnation",
            "no-progress at attempt 1",
            "Raise `noProgressThreshold`",
        ),
        (
            "maxIterations: 2",
            "stagnation",
            "max-iterations at attempt 2",
            "Raise `maxIterations`",
        ),
        (
            "stagnationThreshold: 1",
            "healthy",
            "stagnation at attempt 1",
            "Raise `stagnationThreshold`",
        ),
        (
            "noProgressThreshold: 12",
            "no-progress",
            "max-iterations at attempt 10",
            "or lower `noProgressThreshold`",
        ),
        (
            "stagnationThreshold: 0",
            "config",
            "refuses",
            "whole number",
        ),
    ] {
        let report = drill_settings(settings);
        report.has(&format!("breaker.{id}"), "failed", happened);
        report.has(&format!("breaker.{id}"), "failed", fix);
    }
}

#[test]
fn a_breaker_that_is_only_assumed_is_never_proven() {
    let project = Project::with_policy(SOUND_POLICY);
    let report = project.drill("");
    assert_eq!(report.ids("skipped"), ["breaker.token-budget"]);
    assert_eq!(report.exit(), 1);
    assert_eq!(report.coverage("Infinite"), "partial");
    assert!(report.notes().contains("assumed"));
    assert_eq!(
        project.drill("--token-budget 1").coverage("Token"),
        "partial"
    );
    assert_eq!(project.drill("--allow-warnings").exit(), 0);
}

#[test]
fn a_sound_program_passes_as_executed() {
    let report = drill_program("");
    assert_eq!(report.exit(), 0);
    assert_eq!(report.result("breaker.healthy")["evidence"], "executed");
}

#[test]
#[ignore = "takes long"]
fn a_program_that_is_one_step_late_or_early_fails_that_rule() {
    for (rule, threshold) in [
        ("stagnation", 3),
        ("frustration", 3),
        ("no-progress", 5),
        ("token-budget", 1000),
        ("max-iterations", 10),
    ] {
        assert_eq!(
            drill_program(&format!("--{rule} {}", threshold + 1)).ids("failed"),
            [format!("breaker.{rule}")]
        );
        drill_program(&format!("--{rule} {}", threshold - 1)).has(
            &format!("breaker.near-miss[{rule}]"),
            "failed",
            "does not apply the limits",
        );
    }
}

#[test]
fn flags_in_the_command_count_as_settings() {
    let project = Project::empty()
        .overlay("guards")
        .guardrails("breaker: { command: sh breaker.sh --stagnation 4 --token-budget 50 }");
    let report = project.drill("");
    report.has("breaker.stagnation", "passed", "attempt 4");
    assert_eq!(report.exit(), 0);
}

#[test]
fn a_limit_is_also_read_from_a_flag_with_an_equals_sign() {
    let report = Project::empty()
        .overlay("guards")
        .file(
            "wrapper.sh",
            "shift; exec sh breaker.sh --stagnation 4 \"$@\"",
        )
        .guardrails("breaker: { command: sh wrapper.sh --stagnation=4 --token-budget 50 }")
        .drill("");
    report.has("breaker.stagnation", "passed", "attempt 4");
}

#[test]
fn a_program_that_says_nothing_or_hangs_proves_nothing() {
    for (command, words) in [
        ("'true'", "no readable decision"),
        ("'sleep 600; true', timeout: 200", "timed out"),
    ] {
        let report = Project::empty()
            .guardrails(&format!("breaker: {{ command: {command} }}"))
            .drill("");
        report.has("breaker.healthy", "failed", words);
        assert_eq!(report.ids("passed"), [""; 0]);
    }
}
