//! Files as editors and shells really save them: with a byte order mark, as UTF-16, or with other
//! line ends. firedrill gives the same result as for the clean file, or says what another program
//! would misread.

use crate::project::{Project, Report, SOUND_POLICY};

const CONFIG: &str =
    "version: 1\ndrills: [d]\nguardrails:\n  gate:\n  risk: { prompt: p.md, command: cat }\n";
const HAZARD: &str = "version: 1\nhazards:\n  - { id: prices, name: prices, reason: Live., paths: { always: [p.csv] } }\n";
const SETTINGS: &str = "{\n  \"permissions\": {\"deny\": [\"Bash(git push --force *)\"]}\n}\n";
const HOOKS: &str = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true", "timeout": 5}]}]}}"#;

/// Returns a ledger of three equal attempts with this outcome.
fn ledger(outcome: &str) -> String {
    let attempt = format!("{{\"action\": \"a\", \"outcome\": \"{outcome}\", \"error\": \"é\"}}");
    format!("{{\"goal\": \"g\",\n\"attempts\": [{attempt},\n{attempt},\n{attempt}]}}\n")
}

/// Returns `text` as a Windows editor saves it: with a byte order mark, CRLF and a blank last line.
fn with_mark(text: &str) -> String {
    format!("\u{feff}{}\r\n\r\n", text.trim_end().replace('\n', "\r\n"))
}

/// Returns `text` as Windows PowerShell's `>` saves it: like [`with_mark`], but in UTF-16.
fn from_powershell(text: &str) -> Vec<u8> {
    with_mark(text)
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// Returns `text` with a carriage return alone at the end of each line.
fn with_bare_cr(text: &str) -> String {
    text.replace('\n', "\r")
}

/// Returns a project with a gate, a config, a drill file and a prompt.
fn project() -> Project {
    Project::with_policy(SOUND_POLICY)
        .file("firedrill.yaml", CONFIG)
        .file("d/a.yaml", HAZARD)
        .file("p.md", "{{diff}}")
}

/// What a run printed, and how it ended.
#[derive(Debug, PartialEq)]
struct Printed {
    code: i32,
    stdout: String,
    stderr: String,
}

/// Runs firedrill in [`project`], with `content` in `file`.
fn run_with_file(file: &str, content: &[u8], arguments: &str) -> Printed {
    let mut run = project().file(file, content).run(arguments);
    // The log holds times, which differ from run to run.
    if arguments.contains("--verbose") {
        run.stderr.clear();
    }
    Printed {
        code: run.code,
        stdout: run.stdout,
        stderr: run.stderr,
    }
}

/// Drills a project that has only this file, and no config.
fn drill_file(file: &str, content: impl AsRef<[u8]>) -> Report {
    Project::empty().file(file, content).drill("")
}

/// Drills a project that has this settings file of an agent, and claims no hazard for it.
fn drill_agent_settings(file: &str, content: impl AsRef<[u8]>) -> Report {
    Project::empty()
        .file(file, content)
        .guardrails("hooks: { kind: agent-hooks, claims: [] }")
        .drill("")
}

fn drill_claude_settings(content: impl AsRef<[u8]>) -> Report {
    drill_agent_settings(".claude/settings.json", content)
}

#[test]
fn a_file_that_only_firedrill_reads_gives_the_same_result_however_it_is_saved() {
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
        let clean = run_with_file(file, content.as_bytes(), arguments);
        assert!(clean.stdout.contains(shown), "{clean:?}");
        for saved in [
            with_mark(content).into(),
            from_powershell(content),
            with_bare_cr(content).into(),
        ] {
            assert_eq!(run_with_file(file, &saved, arguments), clean, "{arguments}");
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
    assert_eq!(
        drill_file("gate.yaml", with_mark(SOUND_POLICY)).results(),
        drill_file("gate.yaml", SOUND_POLICY).results()
    );
    drill_file("gate.yaml", from_powershell(SOUND_POLICY)).has("gate.policy", "failed", "UTF-16");
    drill_file("gate.yaml", with_bare_cr(SOUND_POLICY)).has(
        "gate.policy",
        "failed",
        "carriage return",
    );
}

#[test]
fn settings_that_an_agent_would_misread_are_named() {
    assert_eq!(
        drill_claude_settings(with_mark(SETTINGS)).results(),
        drill_claude_settings(SETTINGS).results()
    );
    drill_claude_settings(from_powershell(SETTINGS)).has(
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
        drill_claude_settings(content).has(&format!("hooks.settings[{id}]"), outcome, words);
    }
    drill_agent_settings(".codex/hooks.json", with_mark(HOOKS)).has(
        "hooks.codex-settings[encoding]",
        "failed",
        "mark",
    );
}

#[test]
fn codeowners_that_github_may_misread_are_named() {
    // A byte order mark does no harm before a comment, but spoils a rule on the first line.
    let comment_first = "# Owners\n* @a\n";
    let rule_first = "* @a\n/docs/ @b\n";
    assert_eq!(
        drill_file("CODEOWNERS", with_mark(comment_first)).results(),
        drill_file("CODEOWNERS", comment_first).results()
    );
    drill_file("CODEOWNERS", with_mark(rule_first)).has(
        "codeowners.encoding",
        "warned",
        "byte order mark comes before",
    );
    drill_file("CODEOWNERS", with_bare_cr(rule_first)).has(
        "codeowners.encoding",
        "warned",
        "carriage return",
    );
    drill_file("CODEOWNERS", from_powershell(rule_first)).has(
        "codeowners.file",
        "failed",
        "UTF-16",
    );
}

#[test]
fn a_misspelt_outcome_or_limit_never_lets_a_loop_go_on() {
    Project::empty()
        .file("f", ledger("Failure"))
        .run("check breaker --ledger f")
        .refused("f: attempt 3 has the outcome `Failure`");

    let check = "check gate --action commit --paths a,b,c";
    Project::with_policy("version: 1\ndenylist: []\nmax-files: 1\n")
        .run(check)
        .refused("gate.yaml:3: the key `max-files` has no effect; did you mean `maxFiles`?");
    let of_another_tool = Project::with_policy("version: 1\ndenylist: []\nreviewers: [a]\n");
    assert_eq!(of_another_tool.run(check).code, 0);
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
