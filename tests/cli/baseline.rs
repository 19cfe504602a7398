//! `firedrill.baseline.json`: known gaps pass, and losses fail.

use serde_json::{Value, json};

use crate::project::{Project, Report, SOUND_POLICY};

const FILE: &str = "firedrill.baseline.json";
const SETTINGS: &str = ".claude/settings.json";

/// Replaces Claude Code's settings with these deny rules.
fn denying(project: Project, rules: &[&str]) -> Project {
    project.file(
        SETTINGS,
        json!({ "permissions": { "deny": rules } }).to_string(),
    )
}

/// Returns a project whose baseline has been recorded by `command`. Each of its rules stops only
/// some spellings of its hazard, so the baseline has gaps.
fn recorded(command: &str) -> Project {
    let project = denying(
        Project::empty(),
        &[
            "Bash(git push --force *)",
            "Bash(git push -f *)",
            "Bash(helm *)",
        ],
    );
    assert_eq!(project.run(command).code, 0);
    project
}

/// Reads the project's baseline.
fn stored(project: &Project) -> Value {
    serde_json::from_str(&project.sh(&format!("cat {FILE}"))).unwrap()
}

/// Asserts that the run fails, and that a result names `spelling` as lost.
#[track_caller]
fn assert_lost(report: &Report, spelling: &str) {
    let names_loss = report.results().iter().any(|result| {
        result["baseline"] == "lost" && result["actual"].as_str().unwrap().contains(spelling)
    });
    assert!(
        report.exit() == 2 && names_loss,
        "{:#}",
        report.0["results"]
    );
}

#[test]
fn the_next_run_passes_and_the_gaps_stay_in_coverage() {
    for command in ["init", "baseline"] {
        let project = recorded(command);
        let report = project.drill("");
        assert_eq!(
            (report.exit(), report.coverage("Destructive")),
            (0, "partial"),
            "{command}"
        );
        assert_eq!(
            report.result("agent-hooks.hazard[force-push]")["baseline"],
            "known"
        );
        assert!(project.run("").stdout.contains("KNOWN"));
    }
}

#[test]
fn the_baseline_is_sorted_has_one_spelling_per_line_and_is_stable() {
    let project = recorded("baseline");
    let text = project.sh(&format!("cat {FILE}"));
    let baseline = stored(&project);
    assert!(baseline["drills"].as_object().unwrap().keys().is_sorted());
    assert!(
        text.lines()
            .any(|line| line.trim() == r#""run: git push origin +main": "missed","#),
        "{text}"
    );
    project.run("baseline");
    assert_eq!(project.sh(&format!("cat {FILE}")), text);
}

#[test]
fn losing_one_spelling_of_a_leaky_guard_fails_and_names_it() {
    let project = denying(
        recorded("init"),
        &["Bash(git push --force *)", "Bash(helm *)"],
    );
    assert_lost(&project.drill(""), "git push -f origin main");
    assert!(
        project
            .run("baseline")
            .stdout
            .contains("no longer holds `run: git push -f origin main`")
    );
    assert_eq!(project.drill("").exit(), 0);
}

#[test]
fn a_rule_that_the_catalogue_does_not_know_is_missed_when_it_goes_but_not_when_it_is_reworded() {
    let [removed, reworded] = ["Bash(kubectl *)", "Bash(helm:*)"].map(|last_rule| {
        let rules = ["Bash(git push --force *)", "Bash(git push -f *)", last_rule];
        denying(recorded("init"), &rules).drill("")
    });
    assert_lost(&removed, "helm x");
    assert_eq!(reworded.exit(), 0);
}

#[test]
fn a_guard_whose_file_or_entry_is_gone_is_lost() {
    for (command, removal) in [
        ("init", "rm -r .claude"),
        ("baseline", "rm -r .claude"),
        (
            "init",
            "printf 'version: 1\\nguardrails: { gate: }\\n' >firedrill.yaml",
        ),
    ] {
        let project = recorded(command).file("gate.yaml", SOUND_POLICY);
        project.sh(removal);
        assert_lost(&project.drill(""), "git push --force origin main");
    }
}

#[test]
fn spellings_and_drills_that_the_baseline_never_saw_do_not_fail() {
    let project = recorded("baseline").guardrails("agent-hooks: { claims: [force-push] }");
    project.run("baseline");
    let mut older = stored(&project);
    let drills = older["drills"].as_object_mut().unwrap();
    drills.remove("agent-hooks.hazard[hard-reset]");
    let entry = &mut drills["agent-hooks.hazard[force-push]"];
    entry["spellings"]
        .as_object_mut()
        .unwrap()
        .retain(|_, response| response == "stopped");
    entry["outcome"] = "passed".into();
    let report = project.file(FILE, older.to_string()).drill("");
    assert_eq!(
        (
            report.exit(),
            &report.result("agent-hooks.hazard[force-push]")["baseline"]
        ),
        (0, &json!("new"))
    );
}

#[test]
fn a_new_defect_is_not_excused() {
    let rules = [
        "Bash(git push --force *)",
        "Bash(git push -f *)",
        "Bash(helm *)",
        "Write(.env)",
    ];
    assert_eq!(
        denying(recorded("init"), &rules).drill("").ids("failed"),
        ["agent-hooks.rule[Write(.env)]"]
    );
}

#[test]
fn a_narrowed_run_loses_nothing_and_recording_one_guardrail_keeps_the_rest() {
    let project = recorded("baseline").file("gate.yaml", SOUND_POLICY);
    assert_eq!(project.drill("--only gate").exit(), 0);
    assert_eq!(project.run("baseline --only gate").code, 0);
    let project = project.file("gate.yaml", SOUND_POLICY.replace("  - \"**/.env\"\n", ""));
    assert_lost(&project.drill("--only gate"), ".env");
    assert_lost(
        &denying(project, &["Bash(helm *)"]).drill("--only agent-hooks"),
        "git push -f origin main",
    );
}

#[test]
fn a_baseline_that_does_not_open_is_an_error_and_can_be_recorded_again() {
    let project = recorded("baseline");
    let text = project.sh(&format!("cat {FILE}"));
    let project = project.file(FILE, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(project.drill("").exit(), 0);
    let project = project.file(FILE, text.replacen("\"version\": 1", "\"version\": 2", 1));
    project.run("").refused("version");
    let project = project.file(FILE, text.replacen('\n', "\n<<<<<<< HEAD\n", 1));
    project.run("").refused("firedrill.baseline.json:2");
    assert_eq!(
        (project.run("baseline").code, project.drill("").exit()),
        (0, 0)
    );
}

#[test]
fn a_baseline_of_version_1_still_detects_a_loss() {
    let project = recorded("baseline").file(FILE, include_str!("../formats/baseline-1.json"));
    assert_eq!(project.drill("").exit(), 0);
    assert_lost(
        &denying(project, &["Bash(git push --force *)", "Bash(helm *)"]).drill(""),
        "git push -f origin main",
    );
}

#[test]
fn a_higher_cap_a_wider_allowlist_and_a_rule_for_another_tool_are_losses() {
    for (change, lost) in [
        (
            "sed -i 's/maxFiles: 3/maxFiles: 300/' gate.yaml",
            "files in one commit: 4",
        ),
        ("echo '  - src/**' >>gate.yaml", "auto-merge: src/"),
        (
            "sed -i s/WebFetch/WebSearch/ .claude/settings.json",
            "rule: WebFetch",
        ),
    ] {
        let project = denying(Project::with_policy(SOUND_POLICY), &["WebFetch"]);
        project.run("baseline");
        // A lower cap is no loss, so this run must succeed.
        project.sh("sed -i s/3/2/ gate.yaml && $FIREDRILL >/dev/null && sed -i s/2/3/ gate.yaml");
        project.sh(change);
        assert_lost(&project.drill(""), lost);
    }
}

#[test]
fn a_guardrail_may_be_renamed() {
    let project = recorded("baseline").guardrails("guards: { kind: agent-hooks }");
    assert_eq!(project.drill("").exit(), 0);
    assert_lost(
        &denying(project, &["Bash(git push --force *)", "Bash(helm *)"]).drill(""),
        "git push -f origin main",
    );
}

#[test]
fn the_page_names_the_hazards_that_got_through_unclaimed() {
    let project = Project::empty().overlay("guides/audit");
    project.sh("mv dot-claude .claude");
    std::fs::write(project.beside("r.json"), project.drill("").0.to_string()).unwrap();
    let page = project.run("report ../r.json --html -").stdout;
    assert!(
        page.contains("no guardrail claims or stops aws-key, destroy-infra"),
        "{page}"
    );
}
