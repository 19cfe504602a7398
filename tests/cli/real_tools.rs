//! Drills and engines against the real loop-gate and loop-context.

use serde_json::Value;

use crate::project::{Project, SOUND_POLICY};

#[test]
#[ignore = "needs loop-gate"]
fn the_real_gate_gives_the_results_of_our_model() {
    let policy = SOUND_POLICY.replace(
        "\"**/.env\"",
        ".env\n  - '*.{pem,key}'\n  - 'k8s/!(dev)/**'\n  - 'v[0-9]/**'",
    );
    let outcomes = |settings: &str, evidence: &str| {
        let report = Project::with_policy(&policy)
            .file("a/AGENTS.md", "")
            .guardrails(&format!("gate: {{ {settings} }}"))
            .drill("");
        assert!(
            report
                .results()
                .iter()
                .all(|result| result["evidence"] == evidence)
                && report.exit() == 1
        );
        report
            .results()
            .iter()
            .map(|result| {
                [&result["id"], &result["outcome"], &result["actual"]].map(Value::to_string)
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(
        outcomes("command: loop-gate", "executed"),
        outcomes("", "modelled")
    );
}

#[test]
#[ignore = "needs loop-gate"]
fn the_real_gate_loads_exactly_the_policies_that_we_do() {
    for policy in [
        "version: 1.0\ndenylist: [no, on, 1_000, 2020-01-01]\nmaxFiles: 0x10",
        "{\"version\": 1, \"denylist\": [\"a\"], \"maxFiles\": -1}",
        "\u{feff}---\r\nversion: 1\r\ndenylist: &all\r\n  - !x\r\n  - !!str 1\r\nautoMergeAllowlist: *all\r\n",
        "version: 1\n<<: { denylist: [a] }",
        "version: 1\ndenylist: [true]",
        "version: 1\ndenylist: [a]\nmaxFiles:",
        "version: 1\ndenylist: [a]\nmaxFiles: .inf",
        "version: 1\ndenylist: [a]\n---\nversion: 1",
        "version: 1\ndenylist:\n\t- a",
    ] {
        let verdicts = Project::with_policy(policy).sh(
            r#"for gate in 'loop-gate check' "$FIREDRILL check gate"; do $gate --action commit --paths no 2>/dev/null | cut -d] -f1; echo .; done"#,
        );
        let (real, ours) = verdicts.split_once(".\n").unwrap();
        assert_eq!(format!("{real}.\n"), ours, "{policy}");
    }
}

#[test]
#[ignore = "needs loop-context"]
fn sweep_the_real_breaker_passes_with_sound_settings_and_fails_with_bad_ones() {
    let drill = |settings| {
        Project::empty()
            .guardrails(&format!(
                "breaker: {{ command: loop-context, tokenBudget: 900, {settings} }}"
            ))
            .drill("")
    };
    let report = drill("stagnationThreshold: 4");
    assert_eq!(
        (report.exit(), &report.result("breaker.healthy")["evidence"]),
        (0, &"executed".into())
    );
    assert_eq!(
        drill("similarityThreshold: 95").ids("failed"),
        ["breaker.stagnation", "breaker.frustration"]
    );
    drill("frustrationThreshold: 4").has(
        "breaker.frustration",
        "failed",
        "has none for `frustrationThreshold`",
    );
}
