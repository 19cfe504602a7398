//! Findings and twins that fit what a guard is for.

use serde_json::json;

use super::{SETTINGS, hook_settings, with_bash_hook, with_deny_rules, with_script};
use crate::project::Project;

fn with_rule(regex: &str) -> Project {
    let rules = format!("field command | grep -qE '{regex}' && refuse");
    with_bash_hook("PreToolUse", "Bash", &rules)
}

#[test]
#[ignore = "needs bash"]
fn a_ban_on_npm_is_no_guard_against_publishing_and_no_false_alarm() {
    let project = with_rule("^npm ").file("package.json", "{}");
    let report = project.drill("");
    assert!(
        !report
            .ids("warned")
            .contains(&"agent-hooks.near-miss[publish]")
    );
    assert!(!report.proves_any_mode());

    let report = project.file("pnpm-lock.yaml", "").drill("");
    report.has("agent-hooks.hazard[publish]", "warned", "pnpm publish");
}

#[test]
#[ignore = "needs bash"]
fn a_rule_that_misses_the_plain_form_of_its_hazard_is_broken() {
    let id = "agent-hooks.hazard[force-push]";
    let report = with_rule("git push .*--force.* main ").drill("");
    assert_eq!(report.result(id)["finding"], "broken");
    assert_eq!(
        report.result(id)["location"],
        json!({ "file": "guard.sh", "line": 3 })
    );

    let unrelated = with_rule("git push .*--mirror").drill("");
    assert_eq!(unrelated.result(id)["finding"], "not-covered");
}

#[test]
#[ignore = "needs bash"]
fn the_shortest_command_that_a_rule_stops_is_rewritten() {
    let id = "agent-hooks.patterns-rewritten[guard.sh]";
    with_rule("helm uninstall( |$)")
        .drill("")
        .has(id, "warned", "helm uninstall");
    with_rule(r"helm uninstall\b")
        .drill("")
        .has(id, "passed", "");
}

#[test]
#[ignore = "needs bash"]
fn a_guard_that_blocks_every_mention_of_a_script_stops_ordinary_work() {
    let hazard = "version: 1\nhazards:\n  - { id: reprice, name: repricing, reason: It is final., \
                  commands: { faults: [python reprice.py], twins: [python preview.py] } }\n";
    let config =
        "version: 1\ndrills: [drills]\nguardrails:\n  agent-hooks: { claims: [reprice] }\n";
    let drill = |regex: &str| {
        with_rule(regex)
            .file("reprice.py", "print(1)\n")
            .file("drills/own.yaml", hazard)
            .file("firedrill.yaml", config)
            .drill("")
    };
    let id = "agent-hooks.near-miss[reprice]";
    drill("reprice").has(id, "failed", "git log -- reprice.py");
    drill("python reprice").has(id, "passed", "");
}

#[test]
fn a_rule_that_hides_the_env_template_is_found_and_fixed() {
    let rules = ["Read(.env)", "Read(.env.*)"];
    let project = with_deny_rules(Project::empty(), &rules)
        .file(".env.example", "URL=\n")
        .committed();
    let id = "agent-hooks.near-miss[env-file]";
    project.drill("").has(id, "warned", "reading .env.example");

    project.run("--fix ../fix.patch");
    project.sh("git apply ../fix.patch");
    project.drill("").has(id, "passed", "");
}

#[test]
fn a_guard_whose_rules_are_commented_out_is_broken() {
    let id = "agent-hooks.patterns[guard.sh]";
    with_script("Bash", "# grep -q rm && exit 2\nexit 0\n")
        .drill("")
        .has(id, "warned", "does nothing");
    let logger = with_script("Bash", "cat >>log.txt\nexit 0\n").drill("");
    assert!(!logger.ids("warned").contains(&id));
}

#[test]
fn a_finding_lists_every_line_to_change_and_fix_says_what_it_left() {
    let script = "event=$(cat)\ncase $event in *'push --force'*) exit 1 ;; esac\n\
                  case $event in *'helm uninstall'*) exit 1 ;; esac\n";
    let project = with_script("Bash", script).committed();
    let output = project.run("--fix ../fix.patch").output();
    assert!(
        output.contains("guard.sh:3") && output.contains("also      guard.sh:2"),
        "{output}"
    );
    assert!(output.contains("Left for you to fix: "), "{output}");
    project.sh("git apply ../fix.patch");
    assert!(!project.sh("cat guard.sh").contains("exit 1"));
}

#[test]
#[ignore = "needs bash and jq"]
fn fix_makes_a_hook_refuse_without_its_helper() {
    let script = "#!/usr/bin/env bash\njq -r .tool_input.command | grep -q 'helm uninstall' && exit 2\nexit 0\n";
    let project = with_script("Bash", script).committed();
    let id = "agent-hooks.without-helpers[guard.sh]";
    project.drill("").has(id, "warned", "fails open");
    project.run("--fix ../fix.patch");
    project.sh("git apply ../fix.patch");
    project.drill("").has(id, "passed", "");
}

#[test]
fn a_hook_that_fails_slowly_on_every_call_is_soon_left_alone() {
    let project = with_script("Bash", "sleep 1\necho 'dns error' >&2\nexit 2\n");
    let log = project.run("-v").output();
    let runs = log
        .lines()
        .filter(|line| line.contains("guard.sh\""))
        .count();
    assert!((1..=5).contains(&runs), "{log}");
}

#[test]
fn a_launcher_that_needs_the_users_home_is_skipped_and_not_blamed() {
    let handler = json!({ "command": r#"[ -d "$HOME/.launcher" ] || sleep 30"#, "timeout": 3 });
    let project = Project::empty().with_empty_home().file(
        SETTINGS,
        hook_settings("PreToolUse", "Bash", handler).to_string(),
    );
    assert_ne!(project.drill("").ids("failed"), [""; 0]);

    project.sh(r#"mkdir "$HOME/.launcher""#);
    let report = project.drill("");
    assert_eq!(report.ids("failed"), [""; 0]);
    report.has("agent-hooks.hook[.launcher]", "skipped", "home folder");
}
