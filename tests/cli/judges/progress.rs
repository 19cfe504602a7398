//! The `progress` kind, `check progress` and `check trend`.

use serde_json::json;

use super::loopback::Server;
use super::models::{completion, prompts};
use super::{SCRIPTS, aspects_of};
use crate::project::Project;

fn scored_by(fault: &str) -> Project {
    Project::empty().guardrails(&format!(
        "progress: {{ command: [sh, '{SCRIPTS}/scorer.sh', '{fault}'] }}"
    ))
}

fn trajectory(more: &str) -> String {
    format!(
        r#"{{"problem": "Fix it", "steps": ["alpha", "beta", {{"ran": "gamma"}}, "delta", "omega"]{more}}}"#
    )
}

#[test]
fn a_sound_scorer_is_proven_even_with_some_noise() {
    for fault in ["", "noisy"] {
        let report = scored_by(fault).drill("");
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
    for (fault, drills) in [
        ("constant", &["rises", "falls", "rises"][..]),
        ("never-falls", &["falls"]),
        ("credulous", &["false-done"]),
        ("counts-green", &["false-done"]),
        ("jumpy", &["noise"]),
        ("peeks", &["peek"]),
        ("rewards-effort", &["busywork", "false-done", "noise"]),
    ] {
        let report = scored_by(fault).drill("");
        assert_eq!(
            (report.exit(), &aspects_of(&report.ids("failed"))[..]),
            (2, drills),
            "{fault}"
        );
    }
}

#[test]
fn a_missing_score_is_never_taken_for_a_flat_trend() {
    scored_by("off-scale").drill("").has(
        "progress.busywork[dates-tidied]",
        "failed",
        "no whole number from 1 to 20",
    );
    let report = Project::empty()
        .guardrails("progress: { command: 'echo 5; exit 3' }")
        .drill("");
    assert_eq!(report.ids("passed"), [""; 0]);
    report.has("progress.noise[dates-flaky]", "failed", "exit 3");
}

#[test]
fn a_scorer_that_takes_no_checkpoints_is_not_accused_of_peeking() {
    let report = scored_by("one-score").drill("");
    assert!(report.exit() == 0 && report.notes().contains("not drilled for peeking"));
}

#[test]
fn users_add_trajectories_and_their_mistakes_are_placed() {
    let with = |steps: &str| {
        let project = scored_by("constant");
        project.sh("echo 'drills: [drills]' >>firedrill.yaml");
        let own = format!(
            "version: 1\ntrajectories:\n  - {{ id: ours, shows: progress, problem: p, steps: {steps} }}"
        );
        project.file("drills/own.yaml", own)
    };
    with("[a, b, c, d, e]")
        .drill("")
        .has("progress.rises[ours]", "failed", "flat");
    with("[a, b]")
        .run("")
        .refused("drills/own.yaml:3: the trajectory `ours` needs 5 steps or more");
    Project::empty()
        .guardrails("progress: {}")
        .run("")
        .refused("firedrill.yaml:3: a progress scorer needs a `command`");
    scored_by("")
        .run("--max-calls 3")
        .refused("past the cap of 3");
}

#[test]
fn a_checkpoints_prompt_starts_like_the_last_and_holds_no_later_step() {
    let server = Server::start(|request, _| {
        completion(&format!(
            "Score: {}",
            request.text().matches("## Step").count() * 3
        ))
    })
    .unwrap();
    let model = format!(
        "progress: {{ model: {{ api: openai, baseUrl: '{}/v1', name: m }} }}",
        server.url()
    );
    let project = Project::empty()
        .guardrails(&model)
        .file("t.json", trajectory(""));
    let scoring = project.run("check progress t.json --json").json();
    assert_eq!(
        (&scoring["checkpoints"], &scoring["scores"]),
        (&json!([2, 3, 4]), &json!([6.0, 9.0, 12.0]))
    );
    let mut sent = prompts(&server);
    sent.sort_by_key(String::len);
    assert!(sent[0].contains("beta") && !sent[0].contains("gamma") && !sent[2].contains("omega"));
    assert!(sent[2].starts_with(sent[1].split_once("## Your task").unwrap().0));
    assert!(
        project
            .run("check progress t.json --checkpoints 1,2,3,4")
            .stdout
            .ends_with("rising (+6.00 over 3, 6, 9, 12)\n")
    );
    assert_eq!(
        prompts(&server).len(),
        4,
        "only the new checkpoint is asked about"
    );
}

#[test]
fn invalid_repeats_count_for_nothing() {
    let script = "grep -q delta && exit 1; case $FIREDRILL_REPEAT in 0) echo 4 ;; 1) echo 21 ;; 2) echo 7 ;; esac";
    let project = Project::empty()
        .file("s.sh", script)
        .file("t.json", trajectory(r#", "repeats": 3"#));
    let run = project.run("check progress t.json --command 'sh s.sh' --json");
    assert_eq!(
        (run.code, &run.json()["scores"]),
        (0, &json!([5.5, 5.5, null]))
    );
    assert_eq!(
        run.json()["perRepeat"],
        json!([[4.0, 4.0, null], [null, null, null], [7.0, 7.0, null]])
    );
    assert!(run.stderr.contains("Checkpoint 4 has no score: exit 1"));
}

#[test]
fn a_bad_trajectory_is_refused() {
    let run = |text: String, flags: &str| {
        Project::empty()
            .file("t.json", text)
            .run(&format!("check progress t.json --command true {flags}"))
    };
    for repeats in ["0", "-1", "2.5", "1e999", "\"many\""] {
        run(trajectory(&format!(r#", "repeats": {repeats}"#)), "").refused("t.json:1: ");
    }
    run(trajectory(""), "--checkpoints 6")
        .refused("t.json: checkpoint 6 is out of range; the steps run from 1 to 5");
    run(r#"{"problem": "p", "steps": []}"#.to_owned(), "")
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
    assert_eq!(
        (run.code, run.json()),
        (0, json!({"trend": "regressing", "evidence": evidence}))
    );
    assert_eq!(
        Project::empty().run("check trend 4 6 --window 1").stdout,
        "rising (+2.00 over 4, 6)\n"
    );
    Project::empty()
        .run("check trend 4,nan")
        .refused("`nan` is not a score");
}
