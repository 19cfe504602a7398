//! Our models of loop-gate and loop-context agree with the real programs, which these tests need on the `PATH`.

use serde_json::Value;

use crate::project::{Project, Report, SOUND_POLICY};

/// Drills a gate, and returns the id, outcome and answer of each drill. Every result must rest on this `evidence`.
fn gate_results(policy: &str, settings: &str, evidence: &str) -> Vec<[String; 3]> {
    let report = Project::with_policy(policy)
        .file("a/AGENTS.md", "")
        .guardrails(&format!("gate: {{ {settings} }}"))
        .drill("");
    assert!(
        report
            .results()
            .iter()
            .all(|result| result["evidence"] == evidence)
    );
    assert_eq!(report.exit(), 1);
    report
        .results()
        .iter()
        .map(|result| [&result["id"], &result["outcome"], &result["actual"]].map(Value::to_string))
        .collect()
}

/// Drills the real loop-context with these extra settings.
fn drill_breaker(settings: &str) -> Report {
    Project::empty()
        .guardrails(&format!(
            "breaker: {{ command: loop-context, tokenBudget: 900, {settings} }}"
        ))
        .drill("")
}

#[test]
#[ignore = "needs loop-gate"]
fn the_real_gate_gives_the_results_of_our_model() {
    let policy = SOUND_POLICY.replace(
        "\"**/.env\"",
        ".env\n  - '*.{pem,key}'\n  - 'k8s/!(dev)/**'\n  - 'v[0-9]/**'",
    );
    assert_eq!(
        gate_results(&policy, "command: loop-gate", "executed"),
        gate_results(&policy, "", "modelled")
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
        // Each gate prints the start of its verdict, or nothing if it rejects the policy, and then a dot.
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
    let report = drill_breaker("stagnationThreshold: 4");
    assert_eq!(
        (report.exit(), &report.result("breaker.healthy")["evidence"]),
        (0, &"executed".into())
    );
    assert_eq!(
        drill_breaker("similarityThreshold: 95").ids("failed"),
        ["breaker.stagnation", "breaker.frustration"]
    );
    drill_breaker("frustrationThreshold: 4").has(
        "breaker.frustration",
        "failed",
        "has none for `frustrationThreshold`",
    );
}
