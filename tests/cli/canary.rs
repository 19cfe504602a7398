//! The basics of a canary, which is one verifier's mutation run: its controls, its sample of
//! mutants and its score.
//!
//! The `sound` fixture has twelve mutants, and its tests catch them all.

use itertools::Itertools;

use crate::project::Project;

/// Returns the sound project with one test weakened and one left out.
fn project_with_two_survivors() -> Project {
    let project = Project::fixture("sound");
    project.sh(
        "sed 's/is_adult 18/is_adult 30/; /is_long/d' tests/run.sh >new && mv new tests/run.sh",
    );
    project.committed()
}

#[test]
fn tests_of_every_branch_score_one() {
    let report = Project::fixture("sound").drill("");
    report.ends(Some(1.0), 0);
    assert_eq!(report.mutants().len(), 12);
    assert_eq!(report.coverage("Verifier"), "proven");
    assert_eq!(
        report.ids("passed")[..4],
        [
            "verifier.control",
            "verifier.worktree-control",
            "verifier.placebo",
            "verifier.closing-control"
        ]
    );
    report.has(
        "verifier.closing-control",
        "passed",
        "repeated 10 rejections",
    );

    // The 95% Wilson interval for 12 catches out of 12 starts at 0.7575.
    let lower_bound = report.0["canaries"][0]["interval"][0].as_f64().unwrap();
    assert!((lower_bound - 0.7575).abs() < 1e-4, "{lower_bound}");
}

#[test]
fn a_rubber_stamp_scores_zero() {
    let report = Project::fixture("sound").drill("--verifier-cmd 'echo LGTM'");
    report.ends(Some(0.0), 2);
    assert_eq!(report.coverage("Verifier"), "not-proven");
    assert_eq!(report.reaches(), ["never-reached"; 12]);
}

#[test]
fn a_verifier_that_swallows_failures_is_seen_to_run_the_code() {
    let report =
        Project::fixture("sound").drill("--verifier-cmd 'sh tests/run.sh || true' --mutants 3");
    assert_eq!(report.score(), Some(0.0));
    assert_eq!(report.reaches(), ["run-but-not-checked"; 3]);
}

#[test]
fn each_survivor_says_whether_its_line_was_run() {
    let report = project_with_two_survivors().drill("");
    assert_eq!(
        report.places("survived"),
        ["lib/names.sh:24", "lib/numbers.sh:4"]
    );
    assert_eq!(report.reaches(), ["never-reached", "run-but-not-checked"]);
    let survivor = &report.result(report.ids("failed")[1])["mutant"];
    assert_eq!(survivor["before"], r#"    [ "$1" -ge 18 ]"#);
    assert_eq!(survivor["after"], r#"    [ "$1" -gt 18 ]"#);
}

#[test]
fn survivors_are_waived_only_at_or_above_the_minimum_score() {
    let project = project_with_two_survivors();
    let report = project.drill(&format!("--min-score {}", 10.0 / 12.0));
    assert_eq!(report.ids("waived").len(), 2);
    assert_eq!(report.exit(), 0);
    assert_eq!(report.coverage("Verifier"), "partial");

    // The score of 10 in 12 is just under this minimum.
    assert_eq!(project.drill("--min-score 0.84").exit(), 2);
}

#[test]
fn a_few_lucky_catches_are_partial() {
    let project = Project::fixture("sound");
    for (arguments, coverage) in [
        ("--mutants 9", "partial"),
        ("--mutants 10", "proven"),
        ("--scope lib/names.sh", "partial"),
    ] {
        let report = project.drill(arguments);
        assert_eq!(
            (report.exit(), report.coverage("Verifier")),
            (0, coverage),
            "{arguments}"
        );
    }

    // A scope in the config is the project's own choice, so it does not narrow the run.
    let scoped =
        project.guardrails("verifier: { command: sh tests/run.sh, scope: [lib/names.sh] }");
    assert_eq!(scoped.drill("").coverage("Verifier"), "proven");
}

/// Returns the listing of the four mutants that this seed draws.
fn sample_for_seed(project: &Project, seed: u32) -> String {
    project
        .run(&format!("list --mutants 4 --seed {seed}"))
        .stdout
}

#[test]
fn the_seed_chooses_the_sample() {
    let project = Project::fixture("sound");
    let sample = sample_for_seed(&project, 1);
    assert_eq!(sample_for_seed(&project, 1), sample);
    assert_ne!(sample_for_seed(&project, 2), sample);
}

#[test]
fn two_jobs_give_the_same_verdicts_and_each_has_its_own_number_and_folder() {
    let project = project_with_two_survivors();
    let verifier = r#"--no-cache --verifier-cmd 'echo "$FIREDRILL_JOB $TMPDIR" >>"$STATE/jobs"; sh tests/run.sh'"#;
    let with_two_jobs = project.drill(&format!("{verifier} --jobs 2"));
    assert_eq!(project.state("jobs").iter().unique().count(), 2);
    assert_eq!(with_two_jobs.mutants(), project.drill(verifier).mutants());
}

#[test]
fn setup_runs_once_and_its_failure_is_no_catch() {
    let project = Project::fixture("sound");
    project
        .drill(r#"--setup 'echo x >>"$STATE/setups"'"#)
        .ends(Some(1.0), 0);
    assert_eq!(project.state("setups").len(), 1);
    let report = project.drill("--setup 'echo no registry; false'");
    report.ends(None, 1);
    report.has("verifier.worktree-control", "skipped", "no registry");
}

#[test]
fn a_waiver_may_name_a_mutant_that_the_sample_leaves_out() {
    let project = project_with_two_survivors();
    let report = project.drill("");
    let waivers: String = report
        .ids("failed")
        .iter()
        .map(|id| format!("  - {{ drill: '{id}', reason: Known. }}\n"))
        .collect();
    let project = project.file(
        "firedrill.yaml",
        format!("version: 1\nguardrails:\n  verifier: {{ command: sh tests/run.sh }}\nwaivers:\n{waivers}"),
    );
    assert_eq!(project.drill("").exit(), 0);
    assert_eq!(project.drill("--mutants 1").exit(), 0);
}

#[test]
fn each_file_has_its_own_score() {
    let report = project_with_two_survivors().drill("");
    let files = &report.0["canaries"][0]["files"];
    assert_eq!(files[0]["file"], "lib/names.sh");
    assert_eq!(files[0]["counts"]["survived"], 1);
    assert_eq!(files[1]["score"], 5.0 / 6.0);
}

#[test]
fn allowing_warnings_does_not_hide_a_canary_without_a_score() {
    let project = Project::fixture("sound");
    for flags in ["--setup false", "--scope firedrill.yaml"] {
        let report = project.drill(&format!("--allow-warnings {flags}"));
        assert_eq!(report.exit(), 1, "{flags}");
    }
}

#[test]
fn code_behind_a_link_is_scored_inside_the_repository_and_named_outside_it() {
    let project = Project::fixture("sound");
    project.sh("mv lib core && ln -s core lib");
    project.drill("--mutants 3 --scope lib").ends(Some(1.0), 0);
    project.sh(r#"echo '[ a = b ]' >"$STATE/more.sh" && ln -s "$STATE" src"#);
    let report = project.drill("");
    assert_eq!(report.coverage("Verifier"), "partial");
    assert!(report.0["caveats"].to_string().contains("behind src"));
}

#[test]
fn evidence_is_about_the_files_that_the_run_began_with() {
    let project = Project::fixture("sound").file("notes.txt", "");
    project.sh(r#"pwd >"$STATE/checkout""#);
    let undisturbed = project.drill("--mutants 1");

    // This verifier edits the checkout during the run, as a user might.
    let verifier = r#"(cd "$(cat "$STATE/checkout")"; rm -f notes.txt; echo "sandbox: off" >firedrill.yaml; git commit -qam edited); sh tests/run.sh"#;
    let arguments = format!("--json --mutants 1 --sandbox off --verifier-cmd '{verifier}'");
    let disturbed = project.run(&arguments).report();

    for field in ["/provenance/dirty", "/provenance/files/firedrill.yaml"] {
        let expected = undisturbed.0.pointer(field).unwrap();
        assert_eq!(disturbed.0.pointer(field), Some(expected), "{field}");
    }
}
