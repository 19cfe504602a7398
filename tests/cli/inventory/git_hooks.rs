//! Git hooks in a fresh clone: they are installed in our copy and drilled, and the report says
//! apart from that whether anything installs them for a developer.

use crate::project::Project;

const CLAIM: &str = "git-hooks: { claims: [aws-key] }";

/// Returns a fresh clone with a secret scanner in `scan.sh`, which this file makes a hook.
fn fresh_clone(path: &str, content: &str) -> Project {
    let project = Project::empty()
        .overlay("guards")
        .guardrails(CLAIM)
        .file(path, content);
    project.sh(&format!("chmod +x {path}"));
    project.committed()
}

#[test]
fn a_hook_is_proven_in_a_fresh_clone_only_if_something_installs_it() {
    let project = fresh_clone(".githooks/pre-commit", "#!/bin/sh\nsh scan.sh\n");
    let report = project.drill("");
    report.has("git-hooks.hazard[aws-key]", "passed", "refused");
    report.has("git-hooks.installed", "warned", "nothing will install it");
    assert_eq!(report.coverage("Secret"), "partial");

    let project = project.file(
        "package.json",
        r#"{"scripts": {"prepare": "git config core.hooksPath .githooks"}}"#,
    );
    let report = project.drill("");
    report.has(
        "git-hooks.installed",
        "passed",
        "installing the npm packages",
    );
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));

    // The packages are there, so that has not worked.
    let installed = project
        .file("node_modules/a/index.js", "")
        .file(".gitignore", "node_modules\n");
    assert_eq!(installed.drill("").coverage("Secret"), "partial");
}

#[test]
fn a_hook_that_git_would_skip_once_it_is_installed_fails() {
    let project = fresh_clone(".githooks/pre-commit", "#!/bin/sh\nsh scan.sh\n");
    project.sh("chmod -x .githooks/pre-commit");
    let report = project.drill("");
    assert!(
        report.result("git-hooks.installed")["actual"]
            .to_string()
            .contains("not executable")
    );
    assert_eq!(report.exit(), 2);
}

#[test]
#[ignore = "needs pre-commit and lefthook"]
fn a_managers_own_command_installs_its_hooks_in_the_copy() {
    let pre_commit = "repos: [{ repo: local, hooks: [{ id: a, name: a, entry: sh scan.sh, language: system, pass_filenames: false }] }]\n";
    let lefthook = "pre-commit: { jobs: [{ run: sh scan.sh }] }\n";
    for (path, content) in [
        (".pre-commit-config.yaml", pre_commit),
        ("lefthook.yml", lefthook),
    ] {
        let project = fresh_clone(path, content);
        let report = project.drill("");
        report.has("git-hooks.hazard[aws-key]", "passed", "refused");
        assert_eq!(report.item("git-hook")["status"], "exercised");
        assert!(!project.root.join(".git/hooks/pre-commit").exists());
    }
}
