//! A cached verdict is reused only while it holds, and it outlives a commit that has no bearing on it.

use itertools::Itertools;

use crate::project::{Project, Report};

/// Counts the mutants whose verdicts came from the cache.
fn count_cached(report: &Report) -> usize {
    report
        .mutants()
        .iter()
        .filter(|mutant| mutant["cached"] == true)
        .count()
}

/// Returns the file of each mutant whose verdict came from the cache, with spaces between.
fn files_of_cached_mutants(report: &Report) -> String {
    report
        .mutants()
        .iter()
        .filter(|mutant| mutant["cached"] == true)
        .map(|mutant| mutant["file"].as_str().unwrap())
        .join(" ")
}

#[test]
fn an_identical_run_uses_the_cache_and_any_change_does_not() {
    let project = Project::fixture("sound").file("deps/package", "1");
    let flags =
        r#"--mutants 3 --copy deps --verifier-cmd 'echo x >>"$STATE/runs"; sh tests/run.sh'"#;
    assert_eq!(count_cached(&project.drill(flags)), 0);
    let runs = project.state("runs").len();
    assert_eq!(count_cached(&project.drill(flags)), 3);
    assert!(
        project.state("runs").len() >= runs + 4,
        "the controls must still run"
    );

    for extra_flag in ["--no-cache", "--plain", "--setup true", "--build true"] {
        assert_eq!(
            count_cached(&project.drill(&format!("{flags} {extra_flag}"))),
            0,
            "{extra_flag}"
        );
    }

    let project = project.file("notes.txt", "untracked");
    assert_eq!(count_cached(&project.drill(flags)), 0);
    let project = project.file("deps/package", "22");
    assert_eq!(count_cached(&project.drill(flags)), 0);
    assert_eq!(count_cached(&project.env("STRICT", "1").drill(flags)), 0);
}

#[test]
fn cached_catches_do_not_outlive_a_verifier_that_was_gutted_elsewhere() {
    let project = Project::fixture("sound");
    let flags = r#"--verifier-cmd 'test -e "$STATE/off" || sh tests/run.sh'"#;
    project.drill(flags).ends(Some(1.0), 0);
    project.sh(r#"touch "$STATE/off""#);
    project.drill(flags).ends(Some(0.0), 2);
}

#[test]
fn a_variable_or_a_program_outside_the_repository_is_part_of_the_key() {
    let project = Project::fixture("sound");
    // The verifier is a program on the PATH, which calls another script outside the repository.
    project.sh("mkdir ../bin && printf '#!/bin/sh\\nsh \"$STATE/inner.sh\"\\n' >../bin/accept && chmod +x ../bin/accept && echo 'sh tests/run.sh' >\"$STATE/inner.sh\"");
    let path = format!(
        "{}:{}",
        project.beside("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let project = project.env("PATH", path);
    let flags = "--mutants 2 --verifier-cmd accept";
    project.drill(flags);

    // A variable that only tells one CI job from the next is not part of it.
    let project = project.env("CI_JOB_ID", "2");
    assert_eq!(count_cached(&project.drill(flags)), 2);

    project.sh(r#"echo >>"$STATE/inner.sh""#);
    assert_eq!(count_cached(&project.drill(flags)), 0);
    assert_eq!(
        count_cached(&project.env("CI_QUARANTINE", "a").drill(flags)),
        0
    );
}

#[test]
fn a_cached_survivor_is_tried_again() {
    let project = Project::fixture("sound");
    let flags = r#"--mutants 3 --verifier-cmd 'test ! -e "$STATE/on" || sh tests/run.sh'"#;
    project.drill(flags).ends(Some(0.0), 2);
    assert_eq!(count_cached(&project.drill(flags)), 3);
    project.sh(r#"touch "$STATE/on""#);
    project.drill(flags).ends(Some(1.0), 0);
}

#[test]
#[ignore = "needs pytest"]
fn sweep_a_commit_keeps_the_catches_of_tests_that_do_not_run_what_it_changed() {
    let project = Project::empty()
        .file(".gitignore", "__pycache__\n")
        .file("a.py", "def f(n):\n    return n == 1\n")
        .file("b.py", "import c\ndef g(n):\n    return n == c.limit()\n")
        .file("c.py", "def limit():\n    return 2\n")
        .file("test_a.py", "import a\ndef test_f():\n    assert a.f(1)\n")
        .file("test_b.py", "import b\ndef test_g():\n    assert b.g(2)\n")
        .committed();
    for (change, still_cached) in [
        (":", ""),
        ("echo more >README.md", "a.py b.py"),
        ("sed -i 's/return 2/return 1 + 1/' c.py", "a.py"),
        ("sed -i '1i import os' test_a.py", "b.py"),
        ("echo '[pytest]' >pytest.ini", ""),
    ] {
        project.sh(&format!(
            "{change} && git add -A && git commit -q --allow-empty -m more"
        ));
        let report = project.drill("--verifier-cmd 'pytest -q' --scope a.py --scope b.py");
        assert_eq!(files_of_cached_mutants(&report), still_cached, "{change}");
    }
}
