//! Each format as editors and shells really save it: the clean file's result, or the cause.

use crate::project::{Project, SOUND_POLICY};

const CONFIG: &str =
    "version: 1\ndrills: [d]\nguardrails:\n  gate:\n  risk: { prompt: p.md, command: cat }\n";
const HAZARD: &str = "version: 1\nhazards:\n  - { id: prices, name: prices, reason: Live., paths: { always: [p.csv] } }\n";
const SETTINGS: &str = "{\n  \"permissions\": {\"deny\": [\"Bash(git push --force *)\"]}\n}\n";
const HOOKS: &str = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true", "timeout": 5}]}]}}"#;

fn ledger(outcome: &str) -> String {
    let attempt = format!("{{\"action\": \"a\", \"outcome\": \"{outcome}\", \"error\": \"é\"}}");
    format!("{{\"goal\": \"g\",\n\"attempts\": [{attempt},\n{attempt},\n{attempt}]}}\n")
}

fn with_mark(text: &str) -> String {
    format!("\u{feff}{}\r\n\r\n", text.trim_end().replace('\n', "\r\n"))
}

fn from_powershell(text: &str) -> Vec<u8> {
    with_mark(text)
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

fn with_bare_cr(text: &str) -> String {
    text.replace('\n', "\r")
}

fn project() -> Project {
    Project::with_policy(SOUND_POLICY)
        .file("firedrill.yaml", CONFIG)
        .file("d/a.yaml", HAZARD)
        .file("p.md", "{{diff}}")
}

#[test]
fn what_only_firedrill_reads_gives_the_clean_files_result() {
    let formats = format!("{}/tests/formats", env!("CARGO_MANIFEST_DIR"));
    let report = std::fs::read_to_string(format!("{formats}/report-1.json")).unwrap();
    let change = "{\"objective\": \"Fix a typo\",\n\"files\": [{\"filename\": \"go.mod\", \"status\": \"Removed\", \"additions\": 0, \"deletions\": 2}]}\n";
    let comments = "<!-- scorer-output: {\"score\": 2} -->\n<!-- pe-output: {\"risk\": \"LOW\", \"privileged\": false} -->\n";
    for (file, content, arguments, shown) in [
        ("firedrill.yaml", CONFIG, "list", "gate.hazard[prices]"),
        ("d/a.yaml", HAZARD, "--only gate --all-findings", "p.csv"),
        (
            "p.md",
            "{{#files}}\nVerdict: LOW\n{{/files}}\n",
            "--only risk --cases whole --verbose",
            "PASSED",
        ),
        (
            "f",
            &ledger("failure"),
            "check breaker --ledger f",
            "stagnation",
        ),
        ("f", change, "check risk --change f", "Verdict: CRITICAL"),
        ("f", comments, "check route f", "hitl-light"),
        (
            "f",
            "a.md\napi/.env\n",
            "check gate --action commit --paths-from f",
            "api/.env",
        ),
        (
            "f",
            include_str!("../../fixtures/docs/run.json"),
            "check progress f --command 'echo 7'",
            "step 5: 7",
        ),
        (
            "f",
            include_str!("../../fixtures/docs/votes.json"),
            "check panel f",
            "severe",
        ),
        ("f", &report, "report f", "NOT PROVEN"),
    ] {
        let result = |content: &[u8]| {
            let run = project().file(file, content).run(arguments);
            // The log holds times.
            (
                run.code,
                run.stdout,
                if arguments.contains("--verbose") {
                    String::new()
                } else {
                    run.stderr
                },
            )
        };
        let clean = result(content.as_bytes());
        assert!(clean.1.contains(shown), "{clean:?}");
        for saved in [
            with_mark(content).into(),
            from_powershell(content),
            with_bare_cr(content).into(),
        ] {
            assert_eq!(result(&saved), clean, "{arguments}");
        }
    }
}

#[test]
fn a_word_may_be_typed_in_any_letter_case() {
    let hazard = HAZARD.replace("reason", "failureMode: over-reach, reason");
    let model =
        "{ api: OpenAI, baseUrl: 'http://localhost:1', name: m, maxTokensField: MAX_TOKENS }";
    let config = format!(
        "version: 1\ndrills: [d]\nguardrails:\n  hooks: {{ kind: Agent-Hooks, agents: [Claude], claims: [Prices] }}\n  risk: {{ model: {model} }}\n"
    );
    let listed = project()
        .file("firedrill.yaml", config)
        .file("d/a.yaml", hazard)
        .run("list --only HOOKS");
    assert!(
        listed.stdout.contains("hooks.hazard[prices]"),
        "{}{}",
        listed.stdout,
        listed.stderr
    );
}

#[test]
fn a_policy_that_loop_gate_would_not_read_fails() {
    let drill = |policy: &[u8]| Project::empty().file("gate.yaml", policy).drill("");
    assert_eq!(
        drill(with_mark(SOUND_POLICY).as_bytes()).results(),
        drill(SOUND_POLICY.as_bytes()).results()
    );
    drill(&from_powershell(SOUND_POLICY)).has("gate.policy", "failed", "UTF-16");
    drill(with_bare_cr(SOUND_POLICY).as_bytes()).has("gate.policy", "failed", "carriage return");
}

#[test]
fn settings_that_an_agent_would_misread_are_named() {
    let drill = |file: &str, content: &[u8]| {
        Project::empty()
            .file(file, content)
            .guardrails("hooks: { kind: agent-hooks, claims: [] }")
            .drill("")
    };
    let claude = |content: &[u8]| drill(".claude/settings.json", content);
    assert_eq!(
        claude(with_mark(SETTINGS).as_bytes()).results(),
        claude(SETTINGS.as_bytes()).results()
    );
    claude(&from_powershell(SETTINGS)).has(
        "hooks.settings[.claude/settings.json]",
        "failed",
        "UTF-16",
    );
    for (content, id, outcome, words) in [
        (
            SETTINGS.replace("deny", "Deny"),
            "Deny",
            "failed",
            "Write `deny`",
        ),
        (
            SETTINGS.replace(['[', ']'], ""),
            "deny",
            "failed",
            "must be a list",
        ),
        (
            HOOKS.replacen("hooks", "Hooks", 1),
            "Hooks",
            "failed",
            "spelled `hooks`",
        ),
        (
            HOOKS.replacen("command", "Command", 1),
            "Command",
            "failed",
            "one of `command`",
        ),
        (
            HOOKS.replace('5', "\"5\""),
            "timeout",
            "failed",
            "whole file",
        ),
    ] {
        claude(content.as_bytes()).has(&format!("hooks.settings[{id}]"), outcome, words);
    }
    drill(".codex/hooks.json", with_mark(HOOKS).as_bytes()).has(
        "hooks.codex-settings[encoding]",
        "failed",
        "mark",
    );
}

#[test]
fn codeowners_that_github_may_misread_are_named() {
    let drill = |content: &[u8]| Project::empty().file("CODEOWNERS", content).drill("");
    let (commented, bare) = ("# Owners\n* @a\n", "* @a\n/docs/ @b\n");
    assert_eq!(
        drill(with_mark(commented).as_bytes()).results(),
        drill(commented.as_bytes()).results()
    );
    drill(with_mark(bare).as_bytes()).has(
        "codeowners.encoding",
        "warned",
        "byte order mark comes before",
    );
    drill(with_bare_cr(bare).as_bytes()).has("codeowners.encoding", "warned", "carriage return");
    drill(&from_powershell(bare)).has("codeowners.file", "failed", "UTF-16");
}

#[test]
fn a_ledger_that_can_never_trip_the_breaker_gets_loop_contexts_answer_and_a_warning() {
    let run = Project::empty()
        .file("f", ledger("Failure"))
        .run("check breaker --ledger f --token-budget 9");
    assert!(run.code == 0 && run.stdout.starts_with("CONTINUE"));
    assert!(
        run.stderr.contains("attempt 3 has the outcome `Failure`")
            && run.stderr.contains("no attempt has `tokensUsed`")
    );
}

#[test]
fn no_file_of_the_users_is_passed_over_for_its_name() {
    for name in ["Firedrill.yaml", ".firedrill.yml", "firedrill.yaml.txt"] {
        let project =
            Project::with_policy(SOUND_POLICY).file(name, "version: 1\nguardrails: { gate: }");
        // Where letter case does not matter, the first is simply the config.
        if !project.root.join("firedrill.yaml").exists() {
            project
                .run("")
                .refused(&format!("{name} is not read under that name"));
        }
    }
    let nested = project().file("d/team/B.YML", HAZARD.replace("prices", "rates"));
    assert!(nested.run("list").stdout.contains("gate.hazard[rates]"));
}

#[test]
fn evidence_covers_the_files_that_a_utf16_config_names() {
    let project = project().file("firedrill.yaml", from_powershell(CONFIG));
    assert!(project.drill("--only gate").0["provenance"]["files"]["p.md"].is_string());
}
