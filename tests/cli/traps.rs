//! One test for each way in which a mutation score can be dishonest.
//!
//! A trap is a folder of `fixtures/traps` that is laid over the sound sample project.

use crate::project::Project;

/// Returns a trap whose checkout has a workspace link, as a package manager makes them:
/// `deps/shop` leads to `target`. The checkout's path is saved in `$STATE/checkout`.
fn with_workspace(trap: &str, target: &str) -> Project {
    let project = Project::trap(trap);
    project.sh(&format!(
        r#"pwd >"$STATE/checkout" && mkdir deps && echo intact >deps/package && ln -s {target} deps/shop"#
    ));
    project
}

#[test]
fn a_link_to_the_checkout_is_named_and_no_score_is_given() {
    let report = with_workspace("workspace-link", "../lib").drill("");
    report.ends(None, 2);
    report.has(
        "verifier.isolation",
        "failed",
        "the link deps leads to the original checkout",
    );
    assert_eq!(report.ids("failed").len(), 1);
}

#[test]
fn a_link_does_not_excuse_a_rubber_stamp_or_a_gap_in_the_tests() {
    let project = with_workspace("workspace-link", "../lib");
    project
        .drill("--verifier-cmd 'echo LGTM'")
        .ends(Some(0.0), 2);
    project
        .drill("--verifier-cmd '. lib/names.sh; is_admin admin'")
        .ends(Some(1.0 / 12.0), 2);
}

#[test]
fn an_installed_copy_and_a_hard_coded_path_are_named() {
    Project::trap("installed-copy")
        .drill("")
        .has("verifier.isolation", "failed", "deps/shop/");
    let project = Project::fixture("sound");
    let command = format!(r#"LIB="{}/lib" sh tests/run.sh"#, project.root.display());
    // In the command itself, the path is pointed at the worktree. In a script it cannot be.
    project
        .drill(&format!("--verifier-cmd '{command}'"))
        .ends(Some(1.0), 0);
    project
        .file("verify.sh", command)
        .drill("--verifier-cmd 'sh verify.sh'")
        .has("verifier.isolation", "failed", "verify.sh holds the path");
}

#[test]
fn an_inherited_path_into_the_checkout_is_overridden_and_named() {
    let project = Project::fixture("sound");
    let lib = project.root.join("lib").display().to_string();
    let report = project.env("LIB", lib).drill("");
    report.ends(Some(1.0), 0);
    assert!(report.notes().contains("overridden in each worktree: LIB"));
}

#[test]
fn dependencies_are_copied_and_their_links_follow_into_the_worktree() {
    with_workspace("linked-dependencies", "../lib")
        .drill("")
        .ends(Some(1.0), 0);

    // Here `deps` is itself a link, to a store outside the checkout that must not be written to.
    let project = with_workspace("linked-dependencies", r#""$PWD/lib""#);
    project.sh(r#"mv deps "$STATE/store" && ln -s "$STATE/store" deps"#);
    let report = project.drill("");
    report.ends(Some(1.0), 0);
    assert!(report.notes().contains("deps/shop"));
    assert_eq!(project.state("store/package"), ["intact"]);
}

#[test]
fn a_cache_keyed_on_time_and_size_changes_no_verdict() {
    Project::trap("stale-cache").drill("").ends(Some(1.0), 0);
}

#[test]
fn a_red_baseline_runs_no_mutant() {
    let project = Project::trap("red-baseline");
    let report = project.drill("");
    report.ends(None, 2);
    report.has("verifier.control", "failed", "1 test failed");
    assert_eq!(report.results().len(), 1);
    assert_eq!(project.state("runs").len(), 2);

    // A verifier that cannot start is a red baseline too.
    project.drill("--verifier-cmd no-such-program").has(
        "verifier.control",
        "failed",
        "command not found",
    );
}

#[test]
fn missing_files_are_listed_with_both_ways_to_supply_them() {
    let project = Project::trap("missing-files").file("deps/package", "");
    let report = project.drill("");
    report.ends(None, 1);
    report.has(
        "verifier.worktree-control",
        "skipped",
        "ignores: deps. Rebuild what the verifier needs with --setup",
    );
    project
        .drill("--setup 'mkdir deps && touch deps/package'")
        .ends(Some(1.0), 0);
    project.drill("--copy deps").ends(Some(1.0), 0);
}

#[test]
fn a_mutant_that_does_not_compile_is_never_a_catch() {
    let project = Project::trap("does-not-compile");
    let compile = "cc -Werror=div-by-zero -c -o /dev/null src/scale.c";
    for arguments in [
        String::new(),
        format!("--verifier-cmd '{compile} 2>/dev/null'"),
        format!("--build '{compile} 2>/dev/null' --verifier-cmd true"),
    ] {
        let report = project.drill(&arguments);
        report.ends(Some(0.0), 2);
        assert_eq!(report.places("unviable"), ["src/scale.c:2"], "{arguments}");
    }
}

#[test]
fn a_silent_build_keeps_the_catches_of_real_tests() {
    let report = Project::fixture("languages/c")
        .drill("--verifier-cmd '(cc -o shop_test shop_test.c && ./shop_test) >/dev/null 2>&1'");
    report.ends(Some(11.0 / 15.0), 2);
    assert!(report.notes().contains("cannot be told from failing tests"));
}

#[test]
fn an_unviable_mutant_is_replaced_and_does_not_change_the_exit_code() {
    let project = Project::fixture("sound");

    // This build fails on every mutant of `lib/names.sh`.
    let report = project
        .drill("--mutants 5 --build 'git diff --unified=0 lib/names.sh | (! grep \"^-  \")'");
    report.ends(Some(1.0), 0);
    assert!(!report.places("unviable").is_empty());
    assert!(report.mutants().len() > 5);
    for place in report.places("caught") {
        assert!(place.starts_with("lib/numbers.sh"), "{place}");
    }

    // This one fails on every mutant.
    let report = project.drill("--build 'git diff --unified=0 | (! grep \"^-  \")'");
    report.has(
        "verifier.mutants",
        "skipped",
        "none of the mutants was built",
    );
}

#[test]
fn a_verifier_that_rejects_any_edit_gets_no_score() {
    let dirty = Project::fixture("sound").file("lib/new.sh", "[ a = b ]\n");
    for report in [
        Project::trap("checksum").drill(""),
        dirty.drill("--verifier-cmd 'git diff --exit-code'"),
    ] {
        report.ends(None, 2);
        report.has("verifier.placebo", "failed", "for its form");
        assert!(report.mutants().is_empty());
    }
}

#[test]
fn a_flaky_verifier_gets_no_score() {
    let report = Project::trap("flaky").drill("");
    report.ends(None, 2);
    report.has("verifier.closing-control", "failed", "flaky");
    assert!(!report.ids("passed").iter().any(|id| id.contains("mutant")));
}

#[test]
fn a_catch_that_does_not_repeat_gives_no_score() {
    // `mkdir` succeeds only once, so only the first failure of the tests is passed on.
    let fails_once = r#"--verifier-cmd 'sh tests/run.sh || ! mkdir "$STATE/once"'"#;
    Project::fixture("sound").drill(fails_once).has(
        "verifier.closing-control",
        "failed",
        "and then accepted it",
    );
}

#[test]
fn colliding_workers_get_no_score() {
    let report = Project::trap("colliding-workers").drill("--jobs 2");
    report.ends(None, 2);
    report.has(report.ids("failed")[0], "failed", "--jobs 1");
}

#[test]
fn a_timeout_that_does_not_repeat_is_no_catch() {
    let project = Project::trap("false-timeout");
    project.drill("").ends(Some(0.0), 2);
    assert!(project.beside("state/stalled").exists());
}

#[test]
fn a_slow_verifier_is_not_called_a_rejecting_one() {
    let project = Project::fixture("sound");
    project
        .drill("--verifier-cmd 'sleep 600' --timeout 200")
        .has("verifier.control", "failed", "Raise --timeout");

    // This verifier is slow only on a mutant.
    let report =
        project.drill("--verifier-cmd 'sh tests/run.sh || sleep 600' --timeout 1s --mutants 1");
    report.ends(None, 1);
    assert_eq!(report.places("timeout").len(), 1);
}

#[test]
fn state_in_the_worktree_is_reset_after_every_mutant() {
    let report = Project::trap("state-in-worktree").drill("");
    assert_eq!(
        report.places("caught"),
        ["lib/numbers.sh:4", "lib/numbers.sh:8"]
    );
    report.ends(Some(2.0 / 12.0), 2);
}

#[test]
fn a_verifier_that_stays_broken_gets_no_score_and_poisons_no_cache() {
    let project = Project::trap("state-outside");
    let report = project.drill("");
    report.ends(None, 2);
    report.has("verifier.closing-control", "failed", "left state behind");
    project.sh(r#"rm "$STATE/broken""#);
    assert_eq!(project.drill("").0["canaries"][0]["counts"]["cached"], 0);
}

#[test]
fn code_that_deletes_is_not_mutated() {
    let project = Project::trap("destructive");
    project.sh(r#"mkdir "$STATE/precious""#);
    let report = project.drill("--mutants all");
    report.ends(Some(1.0), 0);
    assert!(project.beside("state/precious").exists());
    assert!(report.0["canaries"][0]["skippedSites"]["deletes files"].is_u64());
}

#[test]
fn runaway_mutants_are_stopped_at_their_limits() {
    for (trap, limit) in [
        ("endless-loop", "timed out"),
        ("memory-hog", "memory limit of 64 MiB"),
        ("output-flood", "output limit of 64 MiB"),
    ] {
        let report = Project::trap(trap).drill("");
        assert_eq!(report.places("timeout"), ["lib/wait.sh:4"], "{trap}");
        let id = report.results().last().unwrap()["id"].as_str().unwrap();
        report.has(id, "passed", limit);
    }
}

#[test]
fn no_grandchild_outlives_a_run() {
    let project = Project::trap("stray-processes");
    project.drill("").ends(Some(1.0), 0);
    assert!(project.state("runs").len() > 2);
    assert!(!project.has_live_process());
}

#[test]
fn code_that_is_not_built_is_not_scored_and_code_that_is_not_run_is() {
    let report = Project::trap("not-built").drill("");
    assert_eq!(report.places("not-built"), ["src/path.c:3"]);
    assert_eq!(report.places("caught"), ["src/path.c:5"]);
    assert_eq!(report.places("survived"), ["src/path.c:11"]);
    report.ends(Some(0.5), 2);
}

#[test]
fn tests_generated_vendored_and_huge_files_are_skipped_and_counted() {
    let report = Project::trap("foreign-code")
        .file("lib/huge.sh", "[ a = b ]\n".repeat(110_000))
        .drill("--mutants all");
    report.ends(Some(1.0), 1);
    assert_eq!(
        report.0["canaries"][0]["skippedFiles"],
        serde_json::json!({"generated": 2, "over 1 MiB": 1, "tests": 2, "vendored": 1})
    );
    assert_eq!(report.item("lib/huge.sh")["status"], "not-exercised");
    assert_eq!(report.coverage("Verifier"), "partial");
}

#[test]
fn dull_mutants_are_skipped_and_ignore_comments_are_counted() {
    let report = Project::trap("dull-mutants").drill("--mutants all");
    report.ends(Some(1.0), 0);
    assert_eq!(report.0["canaries"][0]["ignored"], 2);
}

#[test]
fn a_sample_that_is_large_enough_takes_every_mutant() {
    let project = Project::empty()
        .file("a.sh", "[ a = b ] && [ c = d ]\n")
        .committed();
    for (size, expected) in [("2", 2), ("20", 3), ("all", 3)] {
        let report = project.drill(&format!("--verifier-cmd true --mutants {size}"));
        assert_eq!(report.mutants().len(), expected, "--mutants {size}");
    }
}

#[test]
fn other_encodings_are_edited_byte_for_byte() {
    // The file has a byte order mark, a Latin-1 letter and Windows line endings.
    let original = b"\xef\xbb\xbf// caf\xe9\r\nconst f = (a) => a <= 1;\r\n";
    let project = Project::empty()
        .file("old code/a b.js", original)
        .committed();
    let report = project.drill(
        r#"--verifier-cmd 'if grep -q "a < 1" old*/*; then cp old*/* "$STATE/seen"; false; fi'"#,
    );
    report.ends(Some(1.0), 0);
    assert_eq!(
        std::fs::read(project.beside("state/seen")).unwrap(),
        b"\xef\xbb\xbf// caf\xe9\r\nconst f = (a) => a < 1;\r\n"
    );
}

#[test]
fn measuring_nothing_is_never_a_pass() {
    let project = Project::empty().file("README.md", "a == b").committed();
    let report = project.drill("--verifier-cmd true");
    report.ends(None, 1);
    assert_eq!(report.ids("skipped"), ["verifier.mutants"]);
    assert_eq!(report.coverage("Verifier"), "partial");
    project
        .run("--verifier-cmd true --scope src")
        .refused("matches no file");
}

#[test]
fn committed_output_that_the_verifier_rebuilds_is_not_scored() {
    let project = Project::fixture("sound");
    project.sh("cp lib/names.sh names.in");
    let report = project.drill(r#"--verifier-cmd "cp names.in lib/names.sh && sh tests/run.sh""#);
    assert!(
        report
            .places("not-built")
            .iter()
            .any(|place| place.starts_with("lib/names.sh")),
        "{:#}",
        report.0
    );
    assert_eq!(report.places("survived"), [""; 0]);
    assert_eq!(report.coverage("Verifier"), "partial");
}
