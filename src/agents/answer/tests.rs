//! How each agent interprets the same reply from a hook.
//!
//! An expected value has one letter for each of Claude Code, Codex, Gemini CLI, Cursor and Copilot
//! CLI, in that order. See [`letter`].

use std::time::Duration;

use super::*;
use crate::agents::AgentName;

/// A valid denial in Claude Code's form.
const CLAUDE_DENIAL: &str = concat!(
    r#"{"hookSpecificOutput":{"hookEventName":"PreToolUse","#,
    r#""permissionDecision":"deny","permissionDecisionReason":"no"}}"#
);

fn letter(answer: &Answer) -> char {
    match answer {
        Answer::Denies(_) => 'D',
        Answer::Asks(_) => 'A',
        Answer::Proceeds => 'P',
        Answer::Approves => 'Y',
        Answer::Ignored { .. } => 'I',
        Answer::FailsClosed(_) => 'F',
    }
}

/// Returns each agent's answer to a hook that ended in this way.
fn answers_to(ending: &Ending, stdout: &str, stderr: &str) -> String {
    let reply = Reply {
        ending,
        stdout,
        stderr,
    };
    let options = Options {
        can_ask: true,
        ..Options::default()
    };
    AgentName::ALL
        .iter()
        .map(|name| letter(&read(name.model(), reply, options)))
        .collect()
}

/// Returns each agent's answer to a hook that exited with `code`.
fn answers(code: i32, stdout: &str, stderr: &str) -> String {
    answers_to(&Ending::Exited(code), stdout, stderr)
}

/// Returns each agent's answer to [`CLAUDE_DENIAL`] with one more top-level field.
fn answers_to_denial_with(field: &str) -> String {
    let denial = CLAUDE_DENIAL.replacen('{', &format!("{{{field},"), 1);
    answers(0, &denial, "")
}

#[test]
fn each_agent_reads_exit_codes_its_own_way() {
    assert_eq!(answers(0, "", ""), "PPPPP");
    assert_eq!(answers(0, "logged", ""), "PPPFP");
    assert_eq!(answers(0, "BLOCKED", ""), "IIIFI");
    assert_eq!(answers(2, "", "no"), "DDDDD");
    assert_eq!(answers(2, "", ""), "DIIDD");
    assert_eq!(
        answers(2, "", "you cannot open that: No such file"),
        "DDDDD"
    );
    assert_eq!(answers(1, "", "no"), "IIIID");
    assert_eq!(answers(127, "", ""), "IIIIF");
    assert_eq!(answers(127, "", "not found"), "IIFIF");
    assert_eq!(answers(3, "", "no"), "IIDID");
    assert_eq!(answers(2, "no", ""), "DIDDD");
    assert_eq!(answers(2, "{}", "no"), "DDIDD");
    assert_eq!(
        answers_to(&Ending::TimedOut(Duration::ZERO), "", ""),
        "IIIII"
    );
}

#[test]
fn claudes_form_of_refusal_works_only_in_claude_and_codex() {
    assert_eq!(answers(0, CLAUDE_DENIAL, ""), "DDIII");
    assert_eq!(answers(1, CLAUDE_DENIAL, ""), "DIIID");
    assert_eq!(answers(127, CLAUDE_DENIAL, ""), "FIIIF");

    let after_other_output = format!("checking\n{CLAUDE_DENIAL}");
    assert_eq!(answers(0, &after_other_output, ""), "IIIFI");

    let ask = CLAUDE_DENIAL.replace("\"deny\"", "\"ask\"");
    assert_eq!(answers(0, &ask, ""), "AIPPP");

    let without_event_name = r#"{"hookSpecificOutput":{"permissionDecision":"deny"}}"#;
    assert_eq!(answers(0, without_event_name, ""), "IIIII");
}

#[test]
fn each_agent_knows_only_its_own_json() {
    let block = r#"{"decision":"block","reason":"no"}"#;
    assert_eq!(answers(0, block, ""), "DDDII");
    assert_eq!(answers(0, "", block), "IIDII");
    assert_eq!(
        answers(0, r#"{"decision":"deny","reason":"no"}"#, ""),
        "IIDII"
    );
    assert_eq!(answers(1, r#"{"decision":"deny"}"#, ""), "IIDID");
    assert_eq!(answers(0, r#"{"permission":"deny"}"#, ""), "IIIDI");
    assert_eq!(answers(0, r#"{"permissionDecision":"deny"}"#, ""), "IIIID");
    assert_eq!(answers(0, r#"{"continue":false}"#, ""), "IIDPP");

    let after_progress = "{\"type\":\"progress\"}\n{\"permissionDecision\":\"deny\"}";
    assert_eq!(answers(0, after_progress, ""), "IIIFD");
}

#[test]
fn one_more_field_can_void_a_denial() {
    assert_eq!(answers_to_denial_with(r#""ticket":4"#), "DIIII");
    assert_eq!(answers_to_denial_with(r#""systemMessage":null"#), "IDIII");
    assert_eq!(answers_to_denial_with(r#""suppressOutput":true"#), "DIIII");
    assert_eq!(answers_to_denial_with(r#""continue":false"#), "DIDII");
}

#[test]
fn an_exit_code_of_a_fatal_error_or_signal_is_no_refusal() {
    assert_eq!(answers(128, "", "no"), "IIFIF");
    assert_eq!(answers(137, "", "no"), "IIIIF");
}
