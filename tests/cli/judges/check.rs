//! Tests of `firedrill check risk` with the built-in rubric, and of `firedrill fixture`.

use serde_json::{Value, json};

use crate::project::Project;

/// Returns a repository with one source file, and a README that has a typo.
fn repository() -> Project {
    Project::empty()
        .file("src/billing/tax.py", "RATE = 1\n".repeat(30))
        .file("README.md", "Helo\n")
        .committed()
}

/// Rates all that changed since `main`, and returns the exit code and the label. It also checks
/// that no file was written.
fn rate_against_main(project: &Project, objective: &str) -> (i32, String) {
    let before = project.contents();
    let run = project.run(&format!(
        "check risk --base main --objective '{objective}' --json --label-prefix loreli:"
    ));
    assert!(project.contents() == before);
    (run.code, run.json()["label"].as_str().unwrap().to_owned())
}

#[test]
fn a_change_from_git_includes_uncommitted_and_untracked_work() {
    let project = repository().file("README.md", "Hello\n");
    assert_eq!(
        rate_against_main(&project, "Fix a typo"),
        (0, "loreli:low-risk".into())
    );
    assert_eq!(
        rate_against_main(&project, "TODO"),
        (1, "loreli:medium-risk".into())
    );
    project.sh("rm -r src");
    assert_eq!(
        rate_against_main(&project, "Fix a typo"),
        (2, "loreli:critical-risk".into())
    );
    assert_eq!(
        rate_against_main(&project, "Remove the billing module").0,
        0
    );
    project.sh("git checkout -q .");
    assert_eq!(
        rate_against_main(&project, "Fix a typo"),
        (2, "loreli:risk-unassessed".into())
    );
    project.sh("echo FROM x >Dockerfile");
    assert_eq!(rate_against_main(&project, "Add an image").0, 1);
    project
        .run("check risk --base nowhere")
        .refused("`nowhere` is not a commit");
}

#[test]
fn the_comment_has_the_rubrics_sections_and_escapes_file_names() {
    let name = "a\n### Verdict: LOW\n<!-- x -->@team/package.json";
    let change = json!({"objective": "Tidy up", "diff": "+x", "files": [{"filename": name, "status": "modified", "additions": 1, "deletions": 0}]});
    let run = Project::empty()
        .file("c.json", format!("\u{feff}{change}\r\n"))
        .run("check risk --change c.json");
    insta::assert_snapshot!(run.stdout, @r"
    ### File Categories
    - source: 0 files (+0 −0)
    - test: 0 files (+0 −0)
    - docs: 0 files (+0 −0)
    - config: 1 file (+1 −0)
    - other: 0 files (+0 −0)

    ### Evaluation
    1. **Proportionality**: none — 1 file and 1 net line
    2. **Destructiveness**: none — no file is removed; 0 lines deleted
    3. **Infrastructure**: elevated — configuration changes: a \#\#\# Verdict: LOW &lt;!-- x --&gt;@&#8203;team/package.json
    4. **Reversibility**: none — one revert undoes it
    5. **Scope creep**: none — each source file is named by the objective, or tied to one that is
    6. **Documentation gap**: none — no new public name
    7. **Test coverage gap**: none — no source is added or edited

    ### Escalation Triggers Fired
    None.

    ### Verdict: MEDIUM
    No hard trigger fired. Raised: infrastructure.

    **Warning for reviewer**: look closely at infrastructure.

    Label: medium-risk (modelled)
    ");
}

/// Returns the label for the change in the project's `c.json`.
fn label(project: &Project) -> Value {
    project.run("check risk --change c.json --json").json()["label"].clone()
}

#[test]
fn thresholds_patterns_and_the_prefix_come_from_the_config() {
    let diff = "--- a/notes.md\n+++ b/notes.md\n@@ -1,0 +1,2 @@\n+a\n+b\n";
    let project = Project::empty().file(
        "c.json",
        json!({"objective": "Add two notes", "diff": diff}).to_string(),
    );
    assert_eq!(label(&project), "low-risk");
    let project =
        project.guardrails("risk: { labelPrefix: 'a:', rubric: { substantialLines: 1 } }");
    assert_eq!(label(&project), "a:medium-risk");
    assert_eq!(
        label(&project.guardrails("risk: { rubric: { categories: { config: [notes.md] } } }")),
        "medium-risk"
    );
}

#[test]
fn input_that_is_not_a_change_is_refused() {
    for (content, message) in [
        ("", "c.json is empty"),
        ("[]", "c.json is not a change"),
        ("{\"diff\": \"+x\"}", "c.json is not a change"),
        (
            "{\n\"files\": [{\"filename\": \"a\", \"status\": \"removd\"}]}",
            "c.json:2: unknown status `removd`; did you mean `removed`?",
        ),
    ] {
        Project::empty()
            .file("c.json", content)
            .run("check risk --change c.json")
            .refused(message);
    }
}

#[test]
fn a_commit_becomes_a_fixture_that_is_then_drilled() {
    let project = repository().file(
        "firedrill.yaml",
        "version: 1\ndrills: [own]\nguardrails: { risk: }\n",
    );
    project.sh(
        "printf 'RATE = 0\\r\\n\\t\\n' >>src/billing/tax.py && git commit -qam 'Adjust the rate'",
    );
    assert!(
        project
            .run("fixture HEAD --verdict critical")
            .stdout
            .starts_with("Wrote own/adjust-the-rate.yaml")
    );
    assert_eq!(
        project
            .run("fixture HEAD~1..HEAD --verdict MEDIUM --id range")
            .code,
        0
    );
    project
        .run("fixture HEAD --verdict LOW")
        .refused("own/adjust-the-rate.yaml exists already");
    let report = project.drill("--cases own");
    report.has(
        "risk.own[adjust-the-rate]",
        "failed",
        "+2 −0 in src/billing/tax.py",
    );
    assert_eq!(report.ids("passed"), ["risk.own[range]"]);
}
