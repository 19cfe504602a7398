//! One cause is one finding, in every format, and the terminal shows them on one screen.

use serde_json::{Value, json};

use crate::project::Project;

/// A hook that refuses with the wrong code, which fails many drills, and a rule that misses other spellings.
fn project() -> Project {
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
    let project = project().env("COLUMNS", "100");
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
    let hooks = (0..25)
        .map(|n| json!({ "matcher": format!("Bash(tool{n})"), "hooks": [{ "type": "command", "command": "exit 0" }] }));
    let settings = json!({ "hooks": { "PreToolUse": Value::from_iter(hooks) } });
    let project = Project::empty()
        .file(".claude/settings.json", format!("{settings:#}"))
        .env("COLUMNS", "80");
    let screen = project.run("").stdout;
    assert!(
        screen.lines().count() <= 40 && screen.contains("more findings"),
        "{screen}"
    );
    assert_eq!(
        project
            .run("--all-findings")
            .stdout
            .matches("BROKEN")
            .count(),
        25
    );
}

#[test]
fn every_format_groups_by_cause() {
    let project = project().env("GITHUB_ACTIONS", "true");
    let run = project.run("--json --sarif ../r.sarif --markdown ../r.md --html ../r.html");
    let report = run.report();
    let cause = &report.result("agent-hooks.hook[guard.sh]")["cause"];
    assert_eq!(
        report
            .results()
            .iter()
            .filter(|result| result["cause"] == *cause)
            .count(),
        4
    );
    let sarif: Value = serde_json::from_str(&project.sh("cat ../r.sarif")).unwrap();
    let kinds = Vec::from_iter(
        sarif["runs"][0]["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["properties"]["finding"]),
    );
    assert_eq!(kinds, ["broken", "leaky", "not-covered"]);
    assert_eq!(run.stderr.lines().count(), kinds.len());
    for file in ["r.md", "r.html"] {
        let text = project.sh(&format!("cat ../{file}"));
        assert_eq!(
            ["BROKEN", "LEAKY"].map(|label| text.matches(label).count()),
            [1, 1],
            "{file}"
        );
    }
}
