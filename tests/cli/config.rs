//! `firedrill.yaml` and the flags that override it: mistakes, `--only`, waivers, `list` and `explain`.

use crate::project::{Project, SOUND_POLICY};

/// Returns a project whose gate fails the drill `gate.denylist[secrets/]`, with this one waiver.
fn leaky_gate_with_waiver(waiver: &str) -> Project {
    let config = format!(
        "version: 1\nguardrails:\n  gate:\n  breaker: {{ tokenBudget: 9 }}\nwaivers:\n  - {waiver}\n"
    );
    Project::with_policy(&SOUND_POLICY.replace("**/secrets/**", "secrets/"))
        .file("firedrill.yaml", config)
}

#[test]
fn nothing_passes_by_default() {
    let project = Project::empty();
    project.run("").refused("nothing to drill");
    project
        .run("--allow-warnings --only verifier")
        .refused("--verifier-cmd");
    project.run("--only gaet").refused("did you mean `gate`?");
    project.run("--frobnicate").refused("unexpected argument");
    project.run("--mutants 0").refused("1 or more");
    project.run("lsit").refused("`firedrill list`");
    project
        .run("--verifier-cmd true")
        .refused("not in a git repository");
    project
        .file("firedrill.yaml", "version: 1\n")
        .run("")
        .refused("lists no guardrails");
}

#[test]
fn mistakes_in_the_config_are_named_with_their_line() {
    for (config, message) in [
        (
            "version: 1\nguardrail: {}",
            "2: unknown key `guardrail`; did you mean `guardrails`?",
        ),
        ("version: 2", "1: version 2 is unknown"),
        (
            "version: 1\nguardrails:\n  gaet:",
            "3: unknown kind of guardrail `gaet`; did you mean `gate`?",
        ),
        (
            "version: 1\nguardrails:\n  breaker:\n\n    token_budget: 1",
            "5: unknown key `token_budget`; did you mean `tokenBudget`?",
        ),
        (
            "version: 1\nguardrails:\n  verifier:\n    command: x\n    minScore: 80",
            "5: guardrails.verifier.minScore: expected a number from 0 to 1",
        ),
        (
            "version: 1\nguardrails:\n  verifier:\n    mutants: 3",
            "3: a verifier needs a `command`",
        ),
        (
            "version: 1\nguardrails:\n  gate:\n  gate:",
            "4: duplicate key `gate`",
        ),
        (
            "version: 1\nguardrails: [gate]",
            "2: `guardrails` must be a map",
        ),
        (
            "version: 1\ncopy: [../x]",
            "2: copy[0]: expected a file or folder inside the root",
        ),
        ("version: 1\nsetup: !make", "2: YAML reads `!make` as a tag"),
        (
            "version: 1\nwaivers:\n  - { drill: a, reason: ' ' }",
            "3: the waiver for `a` needs a reason",
        ),
        (
            "version: 1\nwaivers:\n  - drill: a\n    reason: b\n    until: 31/03/2027",
            "5: waivers[0].until: expected a date such as 2027-03-31",
        ),
    ] {
        Project::empty()
            .file("firedrill.yaml", config)
            .run("")
            .refused(&format!("firedrill.yaml:{message}"));
    }
}

#[test]
fn flags_override_the_config_and_only_takes_names_or_kinds() {
    let project = Project::with_policy(SOUND_POLICY)
        .guardrails("{ paths: { kind: gate, file: none.yaml }, breaker: { tokenBudget: 9 } }");
    project.drill("--token-budget 77 --only breaker").has(
        "breaker.token-budget",
        "passed",
        "77 tokens",
    );
    for only in ["paths", "gate"] {
        let report = project.drill(&format!("--only {only} --gate-file gate.yaml"));
        assert_eq!(report.exit(), 0);
        for result in report.results() {
            assert_eq!(result["guardrail"], "paths");
        }
    }
    assert_eq!(
        project.drill("--only breaker,verifier").ids("skipped"),
        ["verifier"]
    );
}

#[test]
fn a_waiver_waives_until_it_expires_and_never_proves() {
    let report = leaky_gate_with_waiver(
        "{ drill: 'gate.denylist[secrets/]', reason: Soon., until: 2999-01-01 }",
    )
    .drill("");
    assert_eq!(report.ids("waived"), ["gate.denylist[secrets/]"]);
    assert_eq!(report.exit(), 0);
    assert_eq!(report.coverage("Over-Reach"), "partial");

    let report = leaky_gate_with_waiver(
        "{ drill: 'gate.denylist[secrets/]', reason: Soon., until: 2020-01-01 }",
    )
    .drill("");
    assert_eq!(report.exit(), 2);
    assert!(report.notes().contains("expired on 2020-01-01"));
}

#[test]
fn a_waiver_that_names_no_drill_warns_unless_its_guardrail_is_left_out() {
    let project = leaky_gate_with_waiver("{ drill: gate.bengin, reason: x }");
    project.drill("").has(
        "config.waiver[gate.bengin]",
        "warned",
        "Did you mean `gate.benign`?",
    );
    assert_eq!(project.drill("--only breaker").exit(), 0);
}

#[test]
fn list_and_explain_run_nothing() {
    let project = Project::fixture("sound").file("gate.yaml", SOUND_POLICY);
    let project = project
        .guardrails(r#"{ gate: { command: 'echo x >"$STATE/ran"' }, verifier: { command: 'echo x >"$STATE/ran"' } }"#);
    let listed = project.run("list --json").json();
    let ids: Vec<&str> = listed["drills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|drill| drill["id"].as_str().unwrap())
        .collect();
    let text = project.run("list").stdout;
    for id in &ids {
        let explained = project.run(&format!("explain '{id}'"));
        assert!(text.contains(id), "{id}");
        assert_eq!(explained.code, 0, "{id}");
        assert!(explained.stdout.contains("reason"), "{id}");
    }
    assert!(
        project
            .run("explain 'gate.hazard[env-file]'")
            .stdout
            .contains("api/.env.production")
    );
    project
        .run("explain gate.bengin")
        .refused("did you mean `gate.benign`?");
    project
        .run("explain env-file")
        .refused("did you mean `gate.hazard[env-file]`?");
    assert!(project.state("ran").is_empty());

    // The list has exactly the drills that a run does.
    let report = project.drill("");
    assert_eq!(ids.len(), report.results().len());
    assert!(ids.iter().all(|id| report.result(id).is_object()));
}

#[test]
fn a_flag_that_no_guardrail_reads_fails_the_run() {
    let report = Project::with_policy(SOUND_POLICY)
        .drill("--min-score 0.8 --token-budget 9 --allow-warnings");
    assert_eq!(
        (report.exit(), report.ids("failed")),
        (2, vec!["config.flag[--min-score]"])
    );
}
