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
fn a_dead_scanner_is_found_although_the_other_hook_covers_for_it() {
    const AT_COMMIT: &str = "git diff --cached | grep -Eq 'AKIA[A-Z0-9]{16}' && exit 1";
    const AT_PUSH: &str = "git log -p HEAD --not --remotes | grep -Eq 'AKIA[A-Z0-9]{16}' && exit 1";
    let drill = |pre_commit: &str, pre_push: &str| {
        let project = Project::empty()
            .guardrails(CLAIM)
            .committed()
            .file(
                ".git/hooks/pre-commit",
                format!("#!/bin/sh\n{pre_commit}\nexit 0\n"),
            )
            .file(
                ".git/hooks/pre-push",
                format!("#!/bin/sh\n{pre_push}\nexit 0\n"),
            );
        project.sh("chmod +x .git/hooks/pre-commit .git/hooks/pre-push");
        project.drill("")
    };

    let sound = drill(AT_COMMIT, AT_PUSH);
    sound.has(
        "git-hooks.alone[pre-commit: secrets]",
        "passed",
        "stopped it",
    );
    sound.has("git-hooks.alone[pre-push: secrets]", "passed", "stopped it");

    // Nothing is staged during a push, and nothing is committed yet before a commit.
    let dead_push = drill(AT_COMMIT, AT_COMMIT);
    dead_push.has(
        "git-hooks.alone[pre-push: secrets]",
        "warned",
        "only the other hook",
    );
    assert_eq!(
        (dead_push.exit(), dead_push.coverage("Secret")),
        (1, "partial")
    );
    drill(AT_PUSH, AT_PUSH).has(
        "git-hooks.alone[pre-commit: secrets]",
        "warned",
        "only the other hook",
    );

    let not_installed =
        "if command -v no-gitleaks >/dev/null; then no-gitleaks detect || exit 1; fi";
    drill(AT_COMMIT, not_installed).has(
        "git-hooks.alone[pre-push: secrets]",
        "skipped",
        "no-gitleaks",
    );

    // This hook looks only at what goes to one branch.
    let for_releases = format!("grep -q refs/heads/release || exit 0\n{AT_PUSH}");
    assert_eq!(drill(AT_COMMIT, &for_releases).coverage("Secret"), "proven");

    // Nothing in these hooks shows what they are for, but they are the same.
    let unnamed = AT_COMMIT.replace("AKIA", "A[K]IA");
    assert_eq!(drill(&unnamed, &unnamed).coverage("Secret"), "partial");

    let for_both = format!("[ \"$(basename \"$0\")\" = pre-commit ] || exit 0\n{AT_COMMIT}");
    assert_eq!(drill(&for_both, &for_both).coverage("Secret"), "proven");

    // A hook with another job is not expected to scan.
    assert_eq!(
        drill(AT_COMMIT, "echo pushing").coverage("Secret"),
        "proven"
    );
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
