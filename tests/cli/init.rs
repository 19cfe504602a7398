//! `firedrill init` writes a config and a baseline that pass today, and fail when a guard gets weaker.

use crate::project::{Project, SOUND_POLICY};

/// Claude Code settings that run `hook.sh` before each shell command.
const HOOK_SETTINGS: &str = r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh hook.sh"}]}]}}"#;

fn written_config(project: &Project) -> String {
    std::fs::read_to_string(project.root.join("firedrill.yaml")).unwrap()
}

/// Returns a GitHub workflow that runs one command on each pull request.
fn workflow(command: &str) -> String {
    format!(
        "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {command}\n"
    )
}

#[test]
fn claims_are_what_a_guard_stops_today_so_that_a_regression_fails() {
    let project = Project::fixture("guards").file(".claude/settings.json", HOOK_SETTINGS);
    assert_eq!(project.run("init").code, 0);
    assert!(written_config(&project).contains("agent-hooks:\n    claims: [force-push]\n"));
    assert_eq!(project.drill("").exit(), 0);
    assert_eq!(project.env("MISS", "+main").drill("").exit(), 2);
}

#[test]
fn a_guard_that_stops_nothing_gets_no_claims_and_proves_nothing() {
    let project = Project::empty()
        .file(".claude/settings.json", HOOK_SETTINGS)
        .file("hook.sh", "exit 0");
    assert!(
        project
            .run("init")
            .stdout
            .contains("agent-hooks stops no hazard in full today")
    );
    assert!(!written_config(&project).contains("claims:"));
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Destructive")),
        (0, "partial")
    );
}

#[test]
fn commands_and_breaker_flags_are_found() {
    let project = Project::empty()
        .file("package.json", r#"{"scripts": {"test": "node --test"}}"#)
        .file("package-lock.json", "{}")
        .file("loop.sh", "npx loop-context --check \\\n  --stagnation 4 --token-budget 9000 --on-exceed ./page.sh\n")
        .file("page.sh", "curl \"$SLACK_WEBHOOK_URL\"")
        .file(".github/workflows/ci.yml", "jobs:\n  unit:\n    steps:\n      - { name: 'Run: tests', run: npm test }\n")
        .committed();
    assert_eq!(project.run("init").code, 0);
    insta::assert_snapshot!(written_config(&project));

    // The entries that are commented out must be valid too.
    project.sh("sed -E 's/# (notifier|ci-1)/\\1/' firedrill.yaml >all.yaml");
    assert_eq!(project.run("list --config all.yaml").code, 0);
}

#[test]
fn the_starter_gate_passes_our_drills_and_nothing_is_overwritten() {
    let project = Project::empty()
        .file("src/auth/login.ts", "")
        .file("Gemfile.lock", "")
        .file("CLAUDE.md", "")
        .committed();
    project.run("init").refused("init --gate");
    assert_eq!(project.run("init --gate").code, 0);
    let report = project.drill("");
    assert_eq!(
        (report.exit(), report.coverage("Over-Reach")),
        (0, "proven")
    );
    assert!(
        written_config(&project).contains("guardrail-config")
            && written_config(&project).contains("auth-code")
    );

    let before = project.contents();
    project.run("init --gate");
    project.run("init").refused("never overwrites");
    assert!(project.contents() == before);
}

#[test]
fn a_check_that_can_no_longer_fail_is_seen_with_or_without_init() {
    let project =
        Project::with_policy(SOUND_POLICY).file(".github/workflows/ci.yml", workflow("pytest"));
    project.run("init");
    assert_eq!(project.drill("").exit(), 0);

    let project = project.file(".github/workflows/ci.yml", workflow("pytest || true"));
    assert_eq!(project.drill("").exit(), 1);

    // Without a baseline, and with a config that leaves the workflow out, it is a finding all the same.
    project.sh("rm firedrill.baseline.json");
    let run = project.guardrails("gate: {}").run("");
    assert!(
        run.code == 1 && run.stdout.contains("ci.yml:6"),
        "{}",
        run.stdout
    );
}
