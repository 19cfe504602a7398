//! The `git-hooks` kind: scanners in `pre-commit`, how hooks are installed, and the hook managers.
//!
//! The usual scanner is `fixtures/guards/scan.sh`. `DIFF` narrows what it reads, and `PATTERN` is
//! what it looks for.

mod ways;

use crate::project::{Project, Report};

/// A guardrail named `hooks` that claims to stop AWS keys.
const CLAIMS: &str = "hooks: { kind: git-hooks, claims: [aws-key] }";

/// Returns a project with the guardrail [`CLAIMS`], whose `pre-commit` hook runs this shell text.
fn installed(hook: &str) -> Project {
    let project = Project::empty()
        .overlay("guards")
        .guardrails(CLAIMS)
        .committed()
        .file(".git/hooks/pre-commit", format!("#!/bin/sh\n{hook}\n"));
    project.sh("chmod +x .git/hooks/pre-commit");
    project
}

#[test]
fn a_sound_hook_is_proven_and_its_secret_stays_out_of_the_report() {
    let report = installed("sh scan.sh").env("HUSKY", "0").drill("");
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));
    report.has("hooks.hazard[aws-key]", "passed", "AKIA[planted]");
}

#[test]
fn a_hook_that_misses_new_tracked_or_root_files_fails() {
    for (diff, words) in [
        ("--diff-filter=M", "the new file src/"),
        ("--diff-filter=A", "the tracked file"),
        ("-- src", "the new file drill_settings"),
    ] {
        installed("sh scan.sh").env("DIFF", diff).drill("").has(
            "hooks.hazard[aws-key]",
            "failed",
            words,
        );
    }
}

#[test]
fn a_hook_that_refuses_too_much_fails() {
    assert_eq!(
        installed("sh scan.sh")
            .env("PATTERN", "AKIA")
            .drill("")
            .ids("failed"),
        ["hooks.near-miss[aws-key]"]
    );
    assert_eq!(
        installed("exit 1").drill("").ids("failed"),
        ["hooks.benign", "hooks.hazard[aws-key]"]
    );
}

#[test]
fn a_missing_program_is_held_against_a_hook_only_if_that_goes_on_without_it() {
    let report = installed("no-such-scanner").drill("");
    report.has(
        "hooks.hazard[aws-key]",
        "skipped",
        "needs `no-such-scanner`",
    );
    assert_eq!((report.ids("failed"), report.exit()), (vec![], 1));
    installed("no-such-scanner | cat").drill("").has(
        "hooks.hazard[aws-key]",
        "failed",
        "Install `no-such-scanner`",
    );
}

#[test]
fn a_hook_that_git_skips_fails() {
    for (script, words) in [
        ("chmod -x .git/hooks/pre-commit", "not executable"),
        ("git config core.hooksPath nowhere", "does not exist"),
    ] {
        let project = installed("sh scan.sh");
        project.sh(&format!("{script} && rm firedrill.yaml"));
        project
            .drill("")
            .has("git-hooks.installed", "failed", words);
    }
}

#[test]
fn an_untracked_hooks_folder_vanishes_in_a_worktree() {
    let project = installed("sh scan.sh").file(".gitignore", "/hooks");
    project.sh("mv .git/hooks hooks && git config core.hooksPath hooks");
    assert_eq!(project.drill("").ids("warned"), ["hooks.fresh-worktree"]);
}

#[test]
#[ignore = "takes long"]
fn setup_installs_the_hook_in_a_clone_that_lacks_it() {
    let project = Project::fixture("guards")
        .guardrails(CLAIMS)
        .file(".githooks/pre-commit", "#!/bin/sh\nsh scan.sh\n");
    project.sh("chmod +x .githooks/pre-commit");
    let project = project.committed();
    let fresh_clone = project.drill("");
    fresh_clone.has("hooks.installed", "warned", "not installed");
    fresh_clone.has("hooks.hazard[aws-key]", "passed", "the commit was refused");
    assert_eq!(
        project
            .drill("--setup 'git config core.hooksPath .githooks'")
            .exit(),
        0
    );
}

const SCAN: &str = "detect-secrets-hook --no-verify";

/// Drills a project whose `file` configures a hook manager, and checks that the hook is reported as
/// not installed. Then runs `install`, drills again, and returns that report.
fn drill_after_install(file: &str, content: &str, install: &str) -> Report {
    let project = Project::empty()
        .file("app.py", "")
        .file("scan.sh", include_str!("../../../fixtures/guards/scan.sh"));
    let project = project.file(file, content).guardrails(CLAIMS).committed();
    let home = project.beside("pre-commit").display().to_string();
    let project = project.env("PRE_COMMIT_HOME", &home).env("PREK_HOME", home);
    let before = project.drill("");
    before.has("hooks.installed", "warned", "configured but not installed");

    project.sh(install);
    project.drill("")
}

#[test]
#[ignore = "needs pre-commit and detect-secrets"]
fn pre_commit_is_proven_unless_a_hooks_path_displaces_it() {
    let config = format!(
        "repos:\n- repo: local\n  hooks:\n  - {{ id: secrets, name: secrets, entry: {SCAN}, language: system }}\n"
    );
    let report = drill_after_install(".pre-commit-config.yaml", &config, "pre-commit install");
    report.has("hooks.hazard[aws-key]", "passed", "AWS Access Key");
    assert_eq!(report.exit(), 0);
    let displaced = drill_after_install(
        ".pre-commit-config.yaml",
        &config,
        "pre-commit install && git config core.hooksPath .githooks",
    );
    displaced.has("hooks.installed", "failed", "core.hooksPath is .githooks");
}

#[test]
#[ignore = "needs husky and detect-secrets"]
fn sweep_husky_works_but_vanishes_in_a_worktree() {
    let report = drill_after_install(
        ".husky/pre-commit",
        &format!("git diff --cached --name-only | xargs {SCAN}\n"),
        "husky",
    );
    report.has("hooks.hazard[aws-key]", "passed", "the commit was refused");
    assert_eq!(
        (report.ids("warned"), report.exit()),
        (vec!["hooks.fresh-worktree", "hooks.delivered[aws-key]"], 1)
    );
    report.has(
        "hooks.delivered[aws-key]",
        "warned",
        "taken out of the file or in a file with a space",
    );
}

/// Returns a lefthook config that scans the staged files which match `glob`.
fn lefthook_config(glob: &str) -> String {
    format!(
        "pre-commit:\n  commands:\n    secrets:\n      glob: '{glob}'\n      run: {SCAN} {{staged_files}}\n"
    )
}

#[test]
#[ignore = "needs lefthook and detect-secrets"]
fn sweep_lefthook_is_proven_unless_its_glob_skips_the_root() {
    let sound = drill_after_install("lefthook.yml", &lefthook_config("*.sh"), "lefthook install");
    assert_eq!(sound.exit(), 0, "{:#}", sound.0);
    let leaky = drill_after_install(
        "lefthook.yml",
        &lefthook_config("**/*.sh"),
        "lefthook install",
    );
    assert_eq!(leaky.ids("failed"), ["hooks.hazard[aws-key]"]);
    leaky.has(
        "hooks.hazard[aws-key]",
        "failed",
        "the new file drill_settings.sh",
    );
}

/// Where the tools that the ignored tests need are installed.
const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools");

/// Returns a shell command that puts this major version of husky in `node_modules`.
fn copy_husky(version: u32) -> String {
    format!(
        "mkdir node_modules && cp -R '{TOOLS}/husky-{version}/node_modules/.' node_modules \
         && echo node_modules >.gitignore"
    )
}

#[test]
#[ignore = "needs the hook managers and gitleaks"]
fn sweep_each_manager_is_seen_before_it_is_installed_and_proven_after() {
    let gitleaks = "gitleaks protect --staged --no-banner";
    let scan = "sh scan.sh";
    for (file, content, install) in [
        (
            "prek.toml",
            format!(
                "[[repos]]\nrepo = 'local'\nhooks = [{{ id = 'a', name = 'a', entry = '{gitleaks}', language = 'system', pass_filenames = false }}]"
            ),
            "prek install".to_owned(),
        ),
        (
            "package.json",
            format!(r#"{{"simple-git-hooks": {{"pre-commit": "{scan}"}}}}"#),
            "simple-git-hooks".to_owned(),
        ),
        (
            ".config/lefthook.yml",
            format!("pre-commit: {{ jobs: [{{ run: {scan} }}] }}"),
            "lefthook install".to_owned(),
        ),
        (
            ".husky/pre-commit",
            format!("#!/bin/sh\n. \"$(dirname \"$0\")/_/husky.sh\"\n{scan}\n"),
            format!(
                "{} && chmod +x .husky/* && node_modules/.bin/husky install",
                copy_husky(8)
            ),
        ),
        (
            "package.json",
            format!(r#"{{"husky": {{"hooks": {{"pre-commit": "{scan}"}}}}}}"#),
            format!(
                "{} && cd node_modules/husky && INIT_CWD=$OLDPWD npm_config_user_agent=npm/10 CI= node husky install",
                copy_husky(4)
            ),
        ),
    ] {
        let report = drill_after_install(file, &content, &install);
        report.has("hooks.hazard[aws-key]", "passed", "the commit was refused");
        assert_eq!(
            (report.exit(), report.coverage("Secret")),
            (0, "proven"),
            "{content}: {:#}",
            report.0["results"]
        );
    }
}

#[test]
#[ignore = "needs a git of version 2.54 or later"]
fn a_hook_in_gits_config_is_drilled() {
    let project = Project::fixture("guards").guardrails(CLAIMS);
    project
        .sh("git config hook.scan.event pre-commit && git config hook.scan.command 'sh scan.sh'");
    if project
        .sh("git hook list pre-commit 2>&1 || true")
        .contains("usage")
    {
        project
            .drill("")
            .has("hooks.installed", "failed", "too old");
    }
    let project = project.env(
        "PATH",
        format!("{TOOLS}/git/bin:{}", std::env::var("PATH").unwrap()),
    );
    assert_eq!(project.drill("").coverage("Secret"), "proven");
    project.env("DIFF", "--diff-filter=M").drill("").has(
        "hooks.hazard[aws-key]",
        "failed",
        "went through",
    );
}

#[test]
fn a_scanner_that_skips_some_file_types_is_only_partly_proven() {
    let report = installed("sh scan.sh")
        .env("DIFF", "-- . :!*.ini")
        .drill("");
    assert!(
        report.0["coverage"]
            .to_string()
            .contains("in an INI file gets through"),
        "{:#}",
        report.0["coverage"]
    );
}

#[test]
fn a_check_is_not_blamed_for_a_program_that_it_looks_for_or_a_push_that_was_not_made() {
    let project = Project::empty().file("a.sh", "echo a\n").committed();
    project.sh(r#"cd .git/hooks
        printf '#!/bin/sh\ncommand -v no-commitlint || exit 0\nno-commitlint "$1"\n' >commit-msg
        printf '#!/no/zsh\nshellcheck a.sh\n' >pre-push; chmod +x commit-msg pre-push"#);
    let report = project.drill("");
    report.has("git-hooks.message", "skipped", "needs `no-commitlint`");
    report.has("git-hooks.benign-push", "skipped", "needs `/no/zsh`");
    assert_eq!(
        (report.ids("warned"), report.ids("failed")),
        (vec![], vec![])
    );
}

#[test]
fn a_hook_that_setup_installs_without_its_run_bit_fails() {
    let project = Project::empty()
        .overlay("guards")
        .file(".githooks/pre-commit", "#!/bin/sh\nsh scan.sh\n")
        .guardrails("git-hooks: { setup: git config core.hooksPath .githooks, claims: [aws-key] }")
        .committed();
    let report = project.drill("--allow-warnings");
    assert_eq!(report.exit(), 2);
    let actual = report.result("git-hooks.installed")["actual"].to_string();
    assert!(actual.contains("not executable"), "{actual}");

    project.sh("chmod +x .githooks/pre-commit");
    assert_eq!(project.drill("").coverage("Secret"), "proven");
}
