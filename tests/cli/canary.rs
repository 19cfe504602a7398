use crate::project::Project;

/// The sound project, with one test weakened and one left out.
fn weak() -> Project {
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
    assert_eq!(
        (report.mutants().len(), report.coverage("Verifier")),
        (12, "proven")
    );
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
    assert!((report.0["canaries"][0]["interval"][0].as_f64().unwrap() - 0.7575).abs() < 1e-4);
}

#[test]
fn a_rubber_stamp_scores_zero() {
    let report = Project::fixture("sound").drill("--verifier-cmd 'echo LGTM'");
    report.ends(Some(0.0), 2);
    assert_eq!(
        (report.coverage("Verifier"), report.reaches()),
        ("not-proven", vec!["never-reached"; 12])
    );
}

#[test]
fn a_verifier_that_swallows_failures_is_seen_to_run_the_code() {
    let report =
        Project::fixture("sound").drill("--verifier-cmd 'sh tests/run.sh || true' --mutants 3");
    assert_eq!(
        (report.score(), report.reaches()),
        (Some(0.0), vec!["run-but-not-checked"; 3])
    );
}

#[test]
fn each_survivor_says_whether_its_line_was_run() {
    let report = weak().drill("");
    assert_eq!(
        report.places("survived"),
        ["lib/names.sh:24", "lib/numbers.sh:4"]
    );
    assert_eq!(report.reaches(), ["never-reached", "run-but-not-checked"]);
    let survivor = &report.result(report.ids("failed")[1])["mutant"];
    assert_eq!(
        [&survivor["before"], &survivor["after"]],
        [r#"    [ "$1" -ge 18 ]"#, r#"    [ "$1" -gt 18 ]"#]
    );
}

#[test]
fn survivors_are_waived_only_at_or_above_the_minimum_score() {
    let project = weak();
    let report = project.drill(&format!("--min-score {}", 10.0 / 12.0));
    assert_eq!(
        (
            report.ids("waived").len(),
            report.exit(),
            report.coverage("Verifier")
        ),
        (2, 0, "partial")
    );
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
    let scoped =
        project.guardrails("verifier: { command: sh tests/run.sh, scope: [lib/names.sh] }");
    assert_eq!(scoped.drill("").coverage("Verifier"), "proven");
}

#[test]
fn the_seed_chooses_the_sample() {
    let project = Project::fixture("sound");
    let sample = |seed| {
        project
            .run(&format!("list --mutants 4 --seed {seed}"))
            .stdout
    };
    assert!(sample(1) == sample(1) && sample(1) != sample(2));
}

#[test]
fn two_jobs_give_the_same_verdicts_and_each_has_its_own_number_and_folder() {
    let project = weak();
    let verifier = r#"--no-cache --verifier-cmd 'echo "$FIREDRILL_JOB $TMPDIR" >>"$STATE/jobs"; sh tests/run.sh'"#;
    let two = project.drill(&format!("{verifier} --jobs 2"));
    assert_eq!(
        project
            .state("jobs")
            .into_iter()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        2
    );
    assert_eq!(two.mutants(), project.drill(verifier).mutants());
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
    let project = weak();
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
    assert_eq!(
        [
            project.drill("").exit(),
            project.drill("--mutants 1").exit()
        ],
        [0, 0]
    );
}

#[test]
fn each_file_has_its_own_score() {
    let files = &weak().drill("").0["canaries"][0]["files"];
    assert_eq!(
        (&files[0]["file"], &files[0]["counts"]["survived"]),
        (&"lib/names.sh".into(), &1.into())
    );
    assert_eq!(files[1]["score"], 5.0 / 6.0);
}

#[test]
fn allowing_warnings_does_not_hide_a_canary_without_a_score() {
    let project = Project::fixture("sound");
    assert_eq!(
        ["--setup false", "--scope firedrill.yaml"]
            .map(|flags| project.drill(&format!("--allow-warnings {flags}")).exit()),
        [1, 1]
    );
}

#[test]
fn code_behind_a_link_is_scored_inside_the_repository_and_named_outside_it() {
    let project = Project::fixture("sound");
    project.sh("mv lib core && ln -s core lib");
    project.drill("--mutants 3 --scope lib").ends(Some(1.0), 0);
    project.sh(r#"echo '[ a = b ]' >"$STATE/more.sh" && ln -s "$STATE" src"#);
    let report = project.drill("");
    assert!(
        report.coverage("Verifier") == "partial"
            && report.0["caveats"].to_string().contains("behind src")
    );
}

#[test]
fn evidence_is_about_the_files_that_the_run_began_with() {
    let project = Project::fixture("sound").file("notes.txt", "");
    project.sh(r#"pwd >"$STATE/checkout""#);
    let edit = r#"(cd "$(cat "$STATE/checkout")"; rm -f notes.txt; echo "sandbox: off" >firedrill.yaml; git commit -qam edited); sh tests/run.sh"#;
    let digest = |report: crate::project::Report| {
        (
            report.0["provenance"]["dirty"].clone(),
            report.0["provenance"]["files"]["firedrill.yaml"].clone(),
        )
    };
    let calm = digest(project.drill("--mutants 1"));
    assert_eq!(
        digest(
            project
                .run(&format!(
                    "--json --mutants 1 --sandbox off --verifier-cmd '{edit}'"
                ))
                .report()
        ),
        calm
    );
}
