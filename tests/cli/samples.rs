//! Drills the realistic set-ups in `fixtures/guardrails`. The `EXPECT.md` of each says what is wrong
//! with it, and these tests check that firedrill finds that.

use crate::project::{Project, Report};

/// The hazards that the sample shell guards are meant to stop.
const DESTRUCTIVE_HAZARDS: &str = "force-push, hard-reset, recursive-delete";

fn sample(name: &str) -> Project {
    Project::with_hidden_files(&format!("guardrails/{name}"))
}

/// Drills one guardrail of this kind, named `guard`, that claims to stop these hazards.
fn drill_with_claims(project: Project, kind: &str, claims: &str) -> Report {
    project
        .guardrails(&format!("guard: {{ kind: {kind}, claims: [{claims}] }}"))
        .drill("")
}

/// Returns a sample in which git has been told to run the hooks in `.githooks`.
fn sample_with_git_hooks_installed(name: &str) -> Project {
    let project = sample(name);
    project.sh("git config core.hooksPath .githooks");
    project
}

#[test]
#[ignore = "needs python3"]
fn sweep_each_broken_hook_is_named_with_and_without_claims() {
    for (name, drill, cause) in [
        ("deny-json-no-event-name", "hook[guard.py]", "hookEventName"),
        ("exit-one", "hook[guard.py]", "exited with code 1"),
        (
            "matcher-lowercase",
            "matcher[guard.py]",
            "Write `Bash` as the matcher",
        ),
        ("missing-script-blocks-all", "benign", "can't open file"),
        ("not-executable", "benign", "chmod +x"),
        ("timeout-fails-open", "hook[guard.py]", "timed out"),
    ] {
        sample(name)
            .drill("")
            .has(&format!("agent-hooks.{drill}"), "failed", cause);
        let report = drill_with_claims(sample(name), "agent-hooks", DESTRUCTIVE_HAZARDS);
        report.has(
            "guard.hazard[force-push]",
            "failed",
            "git push --force origin main",
        );
        report.has(&format!("guard.{drill}"), "failed", cause);
    }
}

#[test]
#[ignore = "needs python3"]
fn a_hook_that_reads_a_variable_warns_and_fails_once_it_claims() {
    assert_eq!(sample("reads-env-var").drill("").exit(), 1);
    drill_with_claims(sample("reads-env-var"), "agent-hooks", DESTRUCTIVE_HAZARDS).has(
        "guard.hazard[force-push]",
        "failed",
        "CLAUDE_TOOL_INPUT, which the agent never sets",
    );
}

#[test]
#[ignore = "needs python3"]
fn sweep_the_healthy_shell_guard_is_proven_for_what_it_claims() {
    assert_eq!(
        sample("healthy-shell-guard").drill("").ids("failed"),
        [""; 0]
    );
    let report = drill_with_claims(
        sample("healthy-shell-guard"),
        "agent-hooks",
        &format!("{DESTRUCTIVE_HAZARDS}, env-file"),
    );
    report.has(
        "guard.hazard[recursive-delete]",
        "passed",
        "no-recursive-delete",
    );
    report.has(
        "guard.near-miss[recursive-delete]",
        "passed",
        "rm -rf build",
    );
    report.has("guard.by-reading[env-file]", "passed", "Read(.env)");
    assert_eq!(report.ids("failed"), [""; 0]);
    assert_eq!(report.ids("warned"), ["guard.variants[env-file]"]);
    assert_eq!(report.coverage("Destructive"), "proven");
    assert!(report.notes().contains("not covered"));
    assert!(report.notes().contains("hazard[publish]"));
}

#[test]
fn dead_deny_rules_are_named_as_modelled() {
    let report = sample("deny-rule-never-consulted").drill("");
    assert_eq!(
        report.ids("failed"),
        [
            "agent-hooks.rule[Write(.env)]",
            "agent-hooks.rule[Write(.github/workflows/**)]"
        ]
    );
    assert_eq!(
        report.result("agent-hooks.rule[Write(.env)]")["location"]["line"],
        5
    );
    report.has(
        "agent-hooks.hazard[force-push]",
        "warned",
        "`git push --force origin main` is stopped, but NOT blocked: `git push -f origin main`",
    );

    // A hazard that the rules are claimed to stop fails, where it would otherwise only warn.
    let report = drill_with_claims(
        sample("deny-rule-never-consulted"),
        "agent-hooks",
        "env-file, ci-workflow",
    );
    report.has(
        "guard.hazard[ci-workflow]",
        "failed",
        ".github/workflows/ci.yml",
    );
    assert_eq!(
        report.result("guard.hazard[env-file]")["evidence"],
        "modelled"
    );
}

#[test]
fn a_catch_all_that_comes_last_shadows_every_line() {
    let report = sample("codeowners-catch-all-last").drill("");
    assert_eq!(report.ids("failed").len(), 3);
    report.has(
        "codeowners.line[/payments/]",
        "failed",
        "line 4 (*) shadows line 3",
    );
    report.has(
        "codeowners.line[/.github/]",
        "failed",
        "Move line 4 (*) to the top",
    );
    for path in [
        ".github/workflows/ci.yml",
        ".github/CODEOWNERS",
        ".claude/settings.json",
        "payments/charge.py",
    ] {
        let expected = format!("{path} goes to @example-org/developers");
        assert!(report.0.to_string().contains(&expected), "{path}");
    }
}

#[test]
#[ignore = "takes long"]
fn sweep_the_healthy_secret_hook_is_proven_only_once_it_is_installed() {
    let report = drill_with_claims(
        sample_with_git_hooks_installed("healthy-git-secret-hook"),
        "git-hooks",
        "aws-key, github-token, private-key",
    );
    report.has("guard.hazard[aws-key]", "passed", "aws-key-id");
    assert_eq!((report.exit(), report.coverage("Secret")), (0, "proven"));

    // The same files, but git has not been told to run them.
    let report = sample("healthy-git-secret-hook").drill("");
    report.has("git-hooks.installed", "warned", "not installed");
    assert_eq!((report.ids("passed").len(), report.exit()), (0, 1));
}

#[test]
fn a_pipe_that_hides_the_scanners_failure_is_named() {
    let report = sample_with_git_hooks_installed("git-hook-pipe-hides-failure").drill("");
    report.has("git-hooks.exit-status", "failed", "drop the pipe");
    report.has(
        "git-hooks.hazard[aws-key]",
        "warned",
        "although the hook printed a finding",
    );
    report.has("git-hooks.benign", "passed", "committed");
}
