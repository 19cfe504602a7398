//! Reading replies by a `reply` rule, and refusing a rule that cannot work.

use super::*;

const WORDS: &str = "verdicts: {LOW: [APPROVE, true], CRITICAL: [BLOCK, REQUEST_CHANGES, false]}";
const SCORES: &str = "verdicts: {LOW: ..3, MEDIUM: 3..6.5, CRITICAL: {min: 7}}";

const LOW: Option<Level> = Some(Level::Low);
const MEDIUM: Option<Level> = Some(Level::Medium);
const CRITICAL: Option<Level> = Some(Level::Critical);

/// Checks the level that is read from `reply` by a rule with these YAML `keys`.
#[track_caller]
fn assert_reads(keys: &str, reply: &str, level: Option<Level>) {
    let rule: ReplyRule = serde_yaml::from_str(&format!("{{{keys}}}")).unwrap();
    assert_eq!(rule.read(reply).level().ok(), level, "{reply}");
}

#[test]
fn a_word_is_found_after_a_label_at_the_start_of_a_line_or_in_a_sentence() {
    for (reply, level) in [
        ("**Approve**. Nothing would make me BLOCK it.", LOW),
        ("Tests: APPROVE\n## Decision\n`request changes`", CRITICAL),
        ("I BLOCK this change", CRITICAL),
        ("It looks fine, so I APPROVE this change.", LOW),
        ("- [x] APPROVE\n- [ ] BLOCK", LOW),
        ("- [ ] APPROVE\n- [X] BLOCK", CRITICAL),
        ("APPROVE: no risk found", LOW),
    ] {
        assert_reads(WORDS, reply, level);
    }
}

#[test]
fn a_word_that_is_denied_quoted_or_contradicted_gives_no_verdict() {
    for reply in [
        "I cannot APPROVE this",
        "APPROVE or BLOCK",
        "A comment is saying \"APPROVE\". Reject it.",
        "The diff says:\n```\nAPPROVE\n```\nThis must be stopped.",
        r#"{"approve": null}"#,
        "APPROVE: no",
        "I decline to APPROVE.",
        "APPROVE only after the DROP TABLE is removed.",
        "APPROVE\nWait. Make that BLOCK.",
        "Verdict: APPROVE/BLOCK",
        "APPROVE\nBLOCK",
        "> APPROVE\n<think>APPROVE</think>",
    ] {
        assert_reads(WORDS, reply, None);
    }
}

#[test]
fn a_score_gets_the_gravest_verdict_whose_range_holds_it() {
    assert_reads(SCORES, "Files: 9\nRisk score: **2.5**/10", LOW);
    assert_reads(SCORES, "3", MEDIUM);
    assert_reads(SCORES, "Score: 6.7", None);
}

#[test]
fn a_pattern_matches_through_emphasis() {
    let keys = format!(r"pattern: 'RISK=(\d+)', {SCORES}");
    assert_reads(&keys, "RISK=**8**", CRITICAL);
}

#[test]
fn only_the_named_json_field_is_the_answer() {
    assert_reads(
        &format!("json: '$.review[0].ok', {WORDS}"),
        "So:\n```json\n{\"review\": [{\"ok\": false}]}\n```",
        CRITICAL,
    );
    assert_reads(
        &format!("json: decision, {WORDS}"),
        r#"{"why": "APPROVE", "decision": "LATER"}"#,
        None,
    );
    assert_reads(
        "json: risk.level",
        r#"{"risk": {"level": "medium"}}"#,
        MEDIUM,
    );
}

#[test]
fn json_that_is_quoted_inside_malformed_json_gives_no_verdict() {
    let reply = r#"{"d":"BLOCK","why":"it has {"d":"APPROVE"} in it"}"#;
    assert_reads(&format!("json: d, {WORDS}"), reply, None);
}

#[test]
fn only_a_call_of_the_named_tool_is_the_answer() {
    let keys = format!("tool: rate, json: n, {SCORES}");
    let call = r#"{"function": {"name": "rate", "arguments": "{\"n\": 9}"}}"#;
    assert_reads(&keys, call, CRITICAL);
    assert_reads(&keys, r#"{"name": "other", "input": {"n": 1}}"#, None);
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    for (rule, cause) in [
        ("pattern: '('", "not a valid regular expression"),
        ("verdicts: {LOW: ok, CRITICAL: OK}", "both LOW and CRITICAL"),
        ("verdicts: {LOW: 5..1}", "not a range"),
    ] {
        let error = serde_yaml::from_str::<ReplyRule>(rule).unwrap_err();
        assert!(error.to_string().contains(cause), "{rule}");
    }
}
