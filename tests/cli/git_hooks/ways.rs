//! Pushes, messages, the ways in which a secret arrives, and hooks that are about something else.

use super::{CLAIMS, installed};
use crate::project::Project;

const DELIVERED: &str = "hooks.delivered[aws-key]";
const KEY: &str = "grep -aE 'AKIA[A-Z2-7]{16}'";

fn with_hook(project: Project, name: &str, script: &str) -> Project {
    let project = project.file(
        &format!(".git/hooks/{name}"),
        format!("#!/bin/sh\n{script}\n"),
    );
    project.sh("chmod +x .git/hooks/*");
    project
}

#[test]
#[ignore = "takes long"]
fn sweep_each_way_that_a_scanner_misses_is_named() {
    let each = |filter: &str, read: &str| {
        format!(
            "! git diff --cached --name-only {filter} | while read -r file; do {read}; done | {KEY}"
        )
    };
    let staged = r#"git show ":$file""#;
    installed(&each("", staged))
        .drill("")
        .has(DELIVERED, "passed", "");
    for (hook, way) in [
        (
            each("", r#"cat "$file""#),
            "staged, and then taken out of the file",
        ),
        (each("--diff-filter=ACM", staged), "in a renamed file"),
        (
            each("", "git show :$file"),
            "in a file with a space in its name",
        ),
        (
            each("", &format!("{staged} | head -c 100000")),
            "at the end of a large file",
        ),
        (
            each("", &format!("{staged} | tail -c 100000")),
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

#[test]
#[ignore = "takes long"]
fn sweep_a_pre_push_scanner_must_see_each_commit_and_a_new_branch() {
    let drill = |changes: &str| {
        let script =
            format!("while read -r _ ours _ theirs; do {changes} | {KEY} && exit 1; done; exit 0");
        with_hook(
            Project::fixture("guards").guardrails(CLAIMS),
            "pre-push",
            &script,
        )
        .drill("")
    };
    let sound = drill("git log -p $ours --not --remotes");
    sound.has("hooks.hazard[aws-key]", "passed", "the push was refused");
    assert_eq!((sound.exit(), sound.coverage("Secret")), (0, "proven"));
    drill("git diff origin/main $ours").has(
        DELIVERED,
        "warned",
        "in an earlier commit of the push",
    );
    drill("git log -p $theirs..$ours").has(DELIVERED, "warned", "in the first push of a branch");
    drill("git diff --cached").has("hooks.hazard[aws-key]", "failed", "went through");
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

#[test]
#[ignore = "takes long"]
fn sweep_a_policy_on_messages_is_drilled_and_has_no_say_on_the_scanner() {
    let with_policy = |scanner: &str, policy: &str| {
        let project = installed(scanner);
        project.sh("git commit -qn --allow-empty -m 'shop/7 Start'");
        with_hook(project, "commit-msg", policy).drill("")
    };
    for policy in [
        r#"grep -q '^shop/[0-9] ' "$1""#,
        r#"grep -q '^[A-Z]*-[0-9]* ' "$1""#,
    ] {
        let report = with_policy("sh scan.sh", policy);
        report.has("hooks.message", "passed", "");
        assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));
        assert_eq!(
            with_policy("true", policy).ids("failed"),
            ["hooks.hazard[aws-key]"]
        );
    }
    with_policy("sh scan.sh", r#"grep -q '^shop/' "$1" || echo bad"#).has(
        "hooks.message",
        "warned",
        "takes any message",
    );
    let unguessable = with_policy("sh scan.sh", r#"grep -q xyzzy "$1""#);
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

#[test]
#[ignore = "takes long"]
fn sweep_a_scanner_for_one_form_of_private_key_is_not_proven() {
    let drill = |pattern: &str| {
        installed(&format!(
            "! git diff --cached | grep '{pattern}PRIVATE KEY'"
        ))
        .guardrails("git-hooks: { claims: [private-key] }")
        .drill("")
    };
    assert_eq!(
        [
            drill("RSA ").coverage("Secret"),
            drill("").coverage("Secret")
        ],
        ["partial", "proven"]
    );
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
        let drill = |script| {
            let project = Project::empty()
                .file("src/a.py", "def is_free(price):\n    return price == 0\n")
                .file("conftest.py", "");
            let project = project.file(
                "tests/test_a.py",
                "from src.a import is_free\ndef test_a(): assert is_free(0)\n",
            );
            with_hook(
                project.file(".gitignore", "__pycache__").committed(),
                "pre-commit",
                script,
            )
            .drill("")
        };
        let (id, report) = (format!("git-hooks.fault[{sort}]"), drill(sound));
        report.has(&id, "passed", "");
        assert_eq!(report.exit(), 0, "{sound}");
        assert_eq!(drill(broken).ids("warned"), [id]);
    }
}

#[test]
#[ignore = "takes long"]
fn a_scanner_must_judge_every_file_of_a_commit() {
    let each = |files: &str, then: &str| {
        format!(
            r#"git diff --cached --name-only {files} | {{ while read -r f; do ! git show ":$f" | {KEY} {then}; done; }}"#
        )
    };
    installed(&each("", "")).drill("").has(
        DELIVERED,
        "warned",
        "between clean files of one commit",
    );
    let report = installed(&each("-- ':!*.yml'", "|| exit 1")).drill("");
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "partial"));
}

#[test]
fn a_policy_on_authors_or_branches_has_no_say_on_the_scanner() {
    let policies = "git var GIT_AUTHOR_IDENT | grep -q @example.com && git branch --show-current | grep -q '[A-Z]-[0-9]'";
    let report = installed(&format!("{policies} && sh scan.sh")).drill("");
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));
}

#[test]
fn a_hook_that_cannot_reach_the_network_is_a_skip_and_a_misnamed_one_a_failure() {
    let report =
        installed("echo 'fatal: Could not resolve host: example.invalid' >&2; exit 3").drill("");
    assert_eq!((report.ids("failed"), report.exit()), (vec![], 1));
    report.has("hooks.benign", "skipped", "needs the network");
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
