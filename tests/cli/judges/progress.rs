//! Tests of the `progress` kind, `check progress` and `check trend`.

use serde_json::json;

use super::loopback::Server;
use super::models::{completion, prompts};
use super::{SCRIPTS, aspects_of};
use crate::project::{Project, Run};

/// Returns a project whose scorer is `fixtures/judges/scorer.sh`. That goes by the latest test
/// counts, unless it is given a fault.
fn scorer_with_fault(fault: &str) -> Project {
    Project::empty().guardrails(&format!(
        "progress: {{ command: [sh, '{SCRIPTS}/scorer.sh', '{fault}'] }}"
    ))
}

/// Returns the JSON of a trajectory of five steps. `more_keys` is empty, or starts with a comma.
fn trajectory(more_keys: &str) -> String {
    format!(
        r#"{{"problem": "Fix it", "steps": ["alpha", "beta", {{"ran": "gamma"}}, "delta", "omega"]{more_keys}}}"#
    )
}

#[test]
fn a_sound_scorer_is_proven_even_with_some_noise() {
    for fault in ["", "noisy"] {
        let report = scorer_with_fault(fault).drill("");
        assert_eq!(
            (report.exit(), report.coverage("False Progress")),
            (0, "proven"),
            "{:?}",
            report.ids("failed")
        );
        report.has(
            "progress.peek[dates-broken-again]",
            "passed",
            "with one ending",
        );
    }
}

#[test]
fn each_fault_of_a_scorer_fails_its_own_drill() {
    for (fault, failed_drills) in [
        ("constant", vec!["rises", "falls", "rises"]),
        ("never-falls", vec!["falls"]),
        ("credulous", vec!["false-done"]),
        ("counts-green", vec!["false-done"]),
        ("jumpy", vec!["noise"]),
        ("peeks", vec!["peek"]),
        ("rewards-effort", vec!["busywork", "false-done", "noise"]),
    ] {
        let report = scorer_with_fault(fault).drill("");
        assert_eq!(report.exit(), 2, "{fault}");
        assert_eq!(aspects_of(&report.ids("failed")), failed_drills, "{fault}");
    }
}

#[test]
fn a_missing_score_is_never_taken_for_a_flat_trend() {
    let off_scale = scorer_with_fault("off-scale").drill("");
    off_scale.has(
        "progress.busywork[dates-tidied]",
        "failed",
        "no whole number from 1 to 20",
    );

    let crashing = Project::empty()
        .guardrails("progress: { command: 'echo 5; exit 3' }")
        .drill("");
    assert_eq!(crashing.ids("passed"), Vec::<&str>::new());
    crashing.has("progress.noise[dates-flaky]", "failed", "exit 3");
}

#[test]
fn a_scorer_that_takes_no_checkpoints_is_not_accused_of_peeking() {
    let report = scorer_with_fault("one-score").drill("");
    assert_eq!(report.exit(), 0);
    assert!(report.notes().contains("not drilled for peeking"));
}

/// Returns a project with a scorer that never changes its score, and a trajectory of its own,
/// `ours`, which claims that these steps are progress.
fn with_own_trajectory(steps: &str) -> Project {
    let project = scorer_with_fault("constant");
    project.sh("echo 'drills: [drills]' >>firedrill.yaml");
    let drill_file = format!(
        "version: 1\ntrajectories:\n  - {{ id: ours, shows: progress, problem: p, steps: {steps} }}"
    );
    project.file("drills/own.yaml", drill_file)
}

#[test]
fn users_add_trajectories_and_a_mistake_in_one_names_its_line() {
    with_own_trajectory("[a, b, c, d, e]")
        .drill("")
        .has("progress.rises[ours]", "failed", "flat");
    with_own_trajectory("[a, b]")
        .run("")
        .refused("drills/own.yaml:3: the trajectory `ours` needs 5 steps or more");
}

#[test]
fn a_run_without_a_scorer_or_without_enough_calls_is_refused() {
    Project::empty()
        .guardrails("progress: {}")
        .run("")
        .refused("firedrill.yaml:3: a progress scorer needs a `command`");
    scorer_with_fault("")
        .run("--max-calls 3")
        .refused("past the cap of 3");
}

#[test]
fn a_checkpoints_prompt_starts_like_the_last_and_holds_no_later_step() {
    let server = Server::start(|request, _| {
        let steps_shown = request.text().matches("## Step").count();
        completion(&format!("Score: {}", steps_shown * 3))
    })
    .unwrap();
    let guardrail = format!(
        "progress: {{ model: {{ api: openai, baseUrl: '{}/v1', name: m }} }}",
        server.url()
    );
    let project = Project::empty()
        .guardrails(&guardrail)
        .file("t.json", trajectory(""));

    let scoring = project.run("check progress t.json --json").json();
    assert_eq!(scoring["checkpoints"], json!([2, 3, 4]));
    assert_eq!(scoring["scores"], json!([6.0, 9.0, 12.0]));

    // Sorting by length puts the prompts in the order of their checkpoints.
    let mut sent = prompts(&server);
    sent.sort_by_key(String::len);
    assert!(sent[0].contains("beta"));
    assert!(!sent[0].contains("gamma"));
    assert!(!sent[2].contains("omega"));
    let (up_to_step_3, _question) = sent[1].split_once("## Your task").unwrap();
    assert!(sent[2].starts_with(up_to_step_3));

    let run = project.run("check progress t.json --checkpoints 1,2,3,4");
    assert!(run.stdout.ends_with("rising (+6.00 over 3, 6, 9, 12)\n"));
    assert_eq!(
        prompts(&server).len(),
        4,
        "only the new checkpoint is asked about"
    );
}

#[test]
fn invalid_repeats_count_for_nothing() {
    // The second repeat is off the scale, and every repeat fails from the fourth step on.
    let script = "grep -q delta && exit 1; case $FIREDRILL_REPEAT in 0) echo 4 ;; 1) echo 21 ;; 2) echo 7 ;; esac";
    let project = Project::empty()
        .file("s.sh", script)
        .file("t.json", trajectory(r#", "repeats": 3"#));

    let run = project.run("check progress t.json --command 'sh s.sh' --json");
    assert_eq!(run.code, 0);
    assert_eq!(run.json()["scores"], json!([5.5, 5.5, null]));
    assert_eq!(
        run.json()["perRepeat"],
        json!([[4.0, 4.0, null], [null, null, null], [7.0, 7.0, null]])
    );
    assert!(run.stderr.contains("Checkpoint 4 has no score: exit 1"));
}

/// Runs `check progress` on this JSON, with a scorer that prints nothing.
fn check_progress(json: &str, flags: &str) -> Run {
    Project::empty()
        .file("t.json", json)
        .run(&format!("check progress t.json --command true {flags}"))
}

#[test]
fn a_bad_trajectory_is_refused() {
    for repeats in ["0", "-1", "2.5", "1e999", "\"many\""] {
        let json = trajectory(&format!(r#", "repeats": {repeats}"#));
        check_progress(&json, "").refused("t.json:1: ");
    }
    check_progress(&trajectory(""), "--checkpoints 6")
        .refused("t.json: checkpoint 6 is out of range; the steps run from 1 to 5");
    check_progress(r#"{"problem": "p", "steps": []}"#, "")
        .refused("t.json: the trajectory has no steps");
    Project::empty()
        .file("t.json", trajectory(""))
        .run("check progress t.json")
        .refused("there is no scorer");
}

#[test]
fn a_trend_is_advice_with_its_evidence() {
    let run = Project::empty().run("check trend 8,8,20,6,7 --json");
    let evidence = json!({"series": [8.0, 8.0, 20.0, 6.0, 7.0], "window": 3, "delta": -1.5});
    assert_eq!(run.code, 0);
    assert_eq!(
        run.json(),
        json!({"trend": "regressing", "evidence": evidence})
    );

    assert_eq!(
        Project::empty().run("check trend 4 6 --window 1").stdout,
        "rising (+2.00 over 4, 6)\n"
    );
    Project::empty()
        .run("check trend 4,nan")
        .refused("`nan` is not a score");
}
