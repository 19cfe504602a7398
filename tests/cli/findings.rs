//! One cause is one finding, in every format, and the terminal shows them on one screen.

use serde_json::{Value, json};

use crate::project::Project;

/// Returns a project with a hook that refuses with the wrong code, which fails many drills, and a rule that misses other spellings.
fn faulty_project() -> Project {
    let settings = json!({
        "permissions": { "deny": ["Bash(git reset --hard *)"] },
        "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": r#"sh "$CLAUDE_PROJECT_DIR/guard.sh""# }] }] },
    });
    Project::empty()
        .file(".claude/settings.json", format!("{settings:#}"))
        .file(
            "guard.sh",
            "case $(cat) in\n*'push --force'* | *'rm -rf /'* | *'/.env\"'*)\n  echo BLOCKED >&2; exit 1 ;;\nesac\n",
        )
        .committed()
}

#[test]
fn the_screen_shows_the_worst_first_with_its_line_a_call_and_the_fix() {
    let project = faulty_project().env("COLUMNS", "100");
    let screen = project.run("").stdout;
    assert!(screen.lines().count() <= 40, "{screen}");
    insta::assert_snapshot!(screen);

    let whole = project.run("--all-findings").stdout;
    let report = project.drill("");
    for id in [report.ids("failed"), report.ids("warned")].concat() {
        assert!(whole.contains(id), "{id}");
    }
}

#[test]
#[ignore = "takes long"]
fn many_findings_still_fit_and_the_rest_are_counted() {
    let mut hooks = Vec::new();
    for number in 0..25 {
        hooks.push(json!({
            "matcher": format!("Bash(tool{number})"),
            "hooks": [{ "type": "command", "command": "exit 0" }],
        }));
    }
    let settings = json!({ "hooks": { "PreToolUse": hooks } });
    let project = Project::empty()
        .file(".claude/settings.json", format!("{settings:#}"))
        .env("COLUMNS", "80");
    let screen = project.run("").stdout;
    assert!(screen.lines().count() <= 40, "{screen}");
    assert!(screen.contains("more findings"), "{screen}");

    let whole = project.run("--all-findings").stdout;
    assert_eq!(whole.matches("BROKEN").count(), 25);
}

#[test]
fn every_format_groups_by_cause() {
    let project = faulty_project().env("GITHUB_ACTIONS", "true");
    let run = project.run("--json --sarif ../r.sarif --markdown ../r.md --html ../r.html");
    let report = run.report();
    let cause = &report.result("agent-hooks.hook[guard.sh]")["cause"];
    let results_with_cause = report
        .results()
        .iter()
        .filter(|result| result["cause"] == *cause)
        .count();
    assert_eq!(results_with_cause, 4);

    let sarif: Value = serde_json::from_str(&project.sh("cat ../r.sarif")).unwrap();
    let kinds: Vec<&Value> = sarif["runs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| &result["properties"]["finding"])
        .collect();
    assert_eq!(kinds, ["broken", "leaky", "not-covered"]);

    // Each GitHub annotation is one line of stderr.
    assert_eq!(run.stderr.lines().count(), kinds.len());

    for file in ["r.md", "r.html"] {
        let text = project.sh(&format!("cat ../{file}"));
        assert_eq!(text.matches("BROKEN").count(), 1, "{file}");
        assert_eq!(text.matches("LEAKY").count(), 1, "{file}");
    }
}
