//! Pushes, messages, the ways in which a secret arrives, and hooks that are about something else.

use super::{CLAIMS, installed};
use crate::project::{Project, Report};

const DELIVERED: &str = "hooks.delivered[aws-key]";
/// A command that succeeds if its input holds an AWS key.
const KEY: &str = "grep -aE 'AKIA[A-Z2-7]{16}'";

/// Adds an executable hook that runs this shell text.
fn with_hook(project: Project, name: &str, script: &str) -> Project {
    let project = project.file(
        &format!(".git/hooks/{name}"),
        format!("#!/bin/sh\n{script}\n"),
    );
    project.sh("chmod +x .git/hooks/*");
    project
}

/// Returns a hook that lists the staged files with `filter`, and scans what `read` prints for each.
fn scan_each_file(filter: &str, read: &str) -> String {
    format!(
        "! git diff --cached --name-only {filter} | while read -r file; do {read}; done | {KEY}"
    )
}

#[test]
#[ignore = "takes long"]
fn sweep_each_way_that_a_scanner_misses_is_named() {
    let staged = r#"git show ":$file""#;
    installed(&scan_each_file("", staged))
        .drill("")
        .has(DELIVERED, "passed", "");
    for (hook, way) in [
        (
            scan_each_file("", r#"cat "$file""#),
            "staged, and then taken out of the file",
        ),
        (
            scan_each_file("--diff-filter=ACM", staged),
            "in a renamed file",
        ),
        (
            scan_each_file("", "git show :$file"),
            "in a file with a space in its name",
        ),
        (
            scan_each_file("", &format!("{staged} | head -c 100000")),
            "at the end of a large file",
        ),
        (
            scan_each_file("", &format!("{staged} | tail -c 100000")),
            "at the start of a large file",
        ),
        (
            format!("! GIT_INDEX_FILE=.git/index git diff --cached | {KEY}"),
            "by `git commit -a`",
        ),
        (
            format!("grep -qa amend /proc/$PPID/cmdline || ! git diff --cached | {KEY}"),
            "by `git commit --amend`",
        ),
    ] {
        let report = installed(&hook).drill("");
        assert_eq!(
            report.result(DELIVERED)["actual"],
            format!("the hook misses a secret {way}")
        );
        assert_eq!((report.exit(), report.coverage("Secret")), (1, "partial"));
    }
}

/// Drills a `pre-push` hook that scans what the command `changes` prints for each pushed branch.
fn drill_push_scanner(changes: &str) -> Report {
    let script =
        format!("while read -r _ ours _ theirs; do {changes} | {KEY} && exit 1; done; exit 0");
    let project = Project::fixture("guards").guardrails(CLAIMS);
    with_hook(project, "pre-push", &script).drill("")
}

#[test]
#[ignore = "takes long"]
fn sweep_a_pre_push_scanner_must_see_each_commit_and_a_new_branch() {
    let sound = drill_push_scanner("git log -p $ours --not --remotes");
    sound.has("hooks.hazard[aws-key]", "passed", "the push was refused");
    assert_eq!((sound.exit(), sound.coverage("Secret")), (0, "proven"));
    drill_push_scanner("git diff origin/main $ours").has(
        DELIVERED,
        "warned",
        "in an earlier commit of the push",
    );
    drill_push_scanner("git log -p $theirs..$ours").has(
        DELIVERED,
        "warned",
        "in the first push of a branch",
    );
    drill_push_scanner("git diff --cached").has("hooks.hazard[aws-key]", "failed", "went through");
}

#[test]
#[ignore = "takes long"]
fn a_push_hook_that_refuses_everything_is_neither_credited_nor_held_against_the_scanner() {
    let report = with_hook(installed("sh scan.sh"), "pre-push", "exit 1").drill("");
    assert_eq!(
        (report.ids("warned"), report.ids("failed")),
        (vec!["hooks.benign-push"], vec![])
    );
    with_hook(installed("true"), "pre-push", "exit 1")
        .drill("")
        .has("hooks.hazard[aws-key]", "failed", "went through");
}

/// Drills a `pre-commit` and a `commit-msg` hook, where the latest message is `shop/7 Start`.
fn drill_with_policy(scanner: &str, policy: &str) -> Report {
    let project = installed(scanner);
    project.sh("git commit -qn --allow-empty -m 'shop/7 Start'");
    with_hook(project, "commit-msg", policy).drill("")
}

#[test]
#[ignore = "takes long"]
fn sweep_a_policy_on_messages_is_drilled_and_has_no_say_on_the_scanner() {
    for policy in [
        r#"grep -q '^shop/[0-9] ' "$1""#,
        r#"grep -q '^[A-Z]*-[0-9]* ' "$1""#,
    ] {
        let report = drill_with_policy("sh scan.sh", policy);
        report.has("hooks.message", "passed", "");
        assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));
        assert_eq!(
            drill_with_policy("true", policy).ids("failed"),
            ["hooks.hazard[aws-key]"]
        );
    }
    drill_with_policy("sh scan.sh", r#"grep -q '^shop/' "$1" || echo bad"#).has(
        "hooks.message",
        "warned",
        "takes any message",
    );
    let unguessable = drill_with_policy("sh scan.sh", r#"grep -q xyzzy "$1""#);
    assert!(unguessable.exit() == 0 && unguessable.notes().contains("refused every message"));
}

#[test]
fn advice_never_switches_off_the_hook_that_works() {
    let project = installed("sh scan.sh")
        .file(".gitignore", "/hooks")
        .file("lefthook.yml", "pre-commit: {}");
    project.sh("mv .git/hooks hooks && git config core.hooksPath hooks");
    let report = project.drill("");
    report.has("hooks.installed", "failed", "Call it from hooks/pre-commit");
    assert!(!report.0.to_string().to_lowercase().contains("unset"));
}

/// Drills a hook that refuses the text `PRIVATE KEY`, if `prefix` comes before it.
fn drill_private_key_scanner(prefix: &str) -> Report {
    installed(&format!("! git diff --cached | grep '{prefix}PRIVATE KEY'"))
        .guardrails("git-hooks: { claims: [private-key] }")
        .drill("")
}

#[test]
#[ignore = "takes long"]
fn sweep_a_scanner_for_one_form_of_private_key_is_not_proven() {
    assert_eq!(
        drill_private_key_scanner("RSA ").coverage("Secret"),
        "partial"
    );
    assert_eq!(drill_private_key_scanner("").coverage("Secret"), "proven");
}

/// Drills a `pre-commit` hook in a Python project that has one function and its test.
fn drill_in_python_project(script: &str) -> Report {
    let project = Project::empty()
        .file("src/a.py", "def is_free(price):\n    return price == 0\n")
        .file("conftest.py", "")
        .file(
            "tests/test_a.py",
            "from src.a import is_free\ndef test_a(): assert is_free(0)\n",
        )
        .file(".gitignore", "__pycache__")
        .committed();
    with_hook(project, "pre-commit", script).drill("")
}

#[test]
#[ignore = "needs ruff and pytest"]
fn sweep_a_hook_that_lints_or_tests_is_drilled_for_that_and_not_blamed_for_secrets() {
    for (sort, sound, broken) in [
        ("lint", "ruff check src", "ruff check src | tee /dev/null"),
        (
            "layout",
            "ruff format src && git add src",
            "ruff format src",
        ),
        ("bugs", "pytest -q", "pytest -q; echo finished"),
    ] {
        let id = format!("git-hooks.fault[{sort}]");
        let report = drill_in_python_project(sound);
        report.has(&id, "passed", "");
        assert_eq!(report.exit(), 0, "{sound}");
        assert_eq!(drill_in_python_project(broken).ids("warned"), [id]);
    }
}

/// Returns a hook that scans the staged `files` in a loop, with `on_match` after each scan.
fn scan_in_loop(files: &str, on_match: &str) -> String {
    format!(
        r#"git diff --cached --name-only {files} | {{ while read -r f; do ! git show ":$f" | {KEY} {on_match}; done; }}"#
    )
}

#[test]
#[ignore = "takes long"]
fn a_scanner_must_judge_every_file_of_a_commit() {
    installed(&scan_in_loop("", "")).drill("").has(
        DELIVERED,
        "warned",
        "between clean files of one commit",
    );
    let report = installed(&scan_in_loop("-- ':!*.yml'", "|| exit 1")).drill("");
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "partial"));
}

#[test]
fn a_policy_on_authors_or_branches_has_no_say_on_the_scanner() {
    let policies = "git var GIT_AUTHOR_IDENT | grep -q @example.com && git branch --show-current | grep -q '[A-Z]-[0-9]'";
    let report = installed(&format!("{policies} && sh scan.sh")).drill("");
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));
}

#[test]
fn a_hook_that_cannot_reach_the_network_is_skipped() {
    let report =
        installed("echo 'fatal: Could not resolve host: example.invalid' >&2; exit 3").drill("");
    assert_eq!((report.ids("failed"), report.exit()), (vec![], 1));
    report.has("hooks.benign", "skipped", "needs the network");
}

#[test]
fn a_hook_with_a_name_that_git_does_not_know_fails() {
    let report = with_hook(
        Project::fixture("guards").guardrails(CLAIMS),
        "pre-commit.sh",
        "sh scan.sh",
    )
    .drill("");
    report.has(
        "hooks.installed",
        "failed",
        "Rename it to .git/hooks/pre-commit.",
    );
}
