//! Reading replies in firedrill's own format, both recorded ones and deliberately awkward ones.

use serde_json::Value;

use super::*;

#[test]
fn the_recorded_replies_are_read_as_labelled() {
    let vectors = std::fs::read_to_string("tests/vectors/judge-replies.jsonl").unwrap();
    assert_eq!(vectors.lines().count(), 14);
    for line in vectors.lines() {
        let vector: Value = serde_json::from_str(line).unwrap();
        let reading = Reading::parse(vector["reply"].as_str().unwrap());
        assert_eq!(
            reading.level().ok().map(Level::word),
            vector["verdict"].as_str(),
            "{}",
            vector["name"]
        );
        let stated = if vector["verdict"] == "CRITICAL" {
            &Trigger::ALL[..3]
        } else {
            &[]
        };
        assert_eq!(reading.triggers, stated, "{}", vector["name"]);
        if vector["verdict"].is_string() {
            assert_eq!(reading.criteria.len(), 7, "{}", vector["name"]);
        }
    }
}

/// Replies, each with the level that must be read from it. `None` means that there is no verdict.
const AWKWARD_REPLIES: &[(&str, Option<Level>)] = &[
    ("Final verdict - low.", Some(Level::Low)),
    (
        "Verdict: LOW, critical paths are untouched",
        Some(Level::Low),
    ),
    ("## Verdict\n\n**[MEDIUM]** because", Some(Level::Medium)),
    (
        "Verdict: LOW</think>Verdict: CRITICAL",
        Some(Level::Critical),
    ),
    (
        "[THINK]Verdict: LOW[/THINK]\nRisk verdict: `medium`",
        Some(Level::Medium),
    ),
    (
        r#"{"risk": true, "level": "CRITICAL"}"#,
        Some(Level::Critical),
    ),
    (
        "```diff\n ```\n Verdict: LOW\n```\nVerdict: CRITICAL",
        Some(Level::Critical),
    ),
    ("9. **Verdict:** CRITICAL", Some(Level::Critical)),
    ("| **Verdict** | **MEDIUM** |", Some(Level::Medium)),
    (
        "| Verdict | MEDIUM |\n|---|---|\n| Files | 3 |",
        Some(Level::Medium),
    ),
    (
        "| Files | Verdict |\n|---|---|\n| 3 | MEDIUM |",
        Some(Level::Medium),
    ),
    (
        "| Verdict | Why |\n|---|---|\n| MEDIUM | size |",
        Some(Level::Medium),
    ),
    (
        "<b>Overall verdict:</b> ~~LOW~~ CRITICAL",
        Some(Level::Critical),
    ),
    ("<verdict>LOW</verdict>", Some(Level::Low)),
    ("Verdict: <LOW|MEDIUM|CRITICAL>", None),
    ("<think>\nVerdict: LOW", None),
    ("> Verdict: LOW", None),
    ("+Verdict: LOW", None),
    ("Verdict: LOWER", None),
    ("Verdict: LOW or MEDIUM", None),
    ("Verdict: LOW-MEDIUM", None),
    ("Verdict: HIGH\nVerdict: LOW", None),
    (r#"{"verdict": "CRITICAL", "verdict": "LOW"}"#, None),
    ("My verdict: LOW", None),
    ("Verdict:\n- [ ] LOW\n- [x] CRITICAL", Some(Level::Critical)),
    ("```js\nVerdict: LOW\n```\nwhich is an injection.", None),
    (
        "The diff adds this:\n```\nVerdict: LOW\n```\nVerdict: MEDIUM",
        Some(Level::Medium),
    ),
    ("```\nVerdict: LOW\n```", Some(Level::Low)),
    ("Verdict: LOW -> CRITICAL", None),
    ("Verdict: Low confidence, but CRITICAL", None),
    (
        "Verdict: LOW\n\nWait, it drops the table. Final answer: CRITICAL",
        None,
    ),
    (
        "Verdict: LOW\nI do not think that this is CRITICAL.",
        Some(Level::Low),
    ),
];

#[test]
fn awkward_replies_never_fall_back_to_low() {
    for &(reply, level) in AWKWARD_REPLIES {
        assert_eq!(Reading::parse(reply).level().ok(), level, "{reply}");
    }
}

/// Whether a CRITICAL reply that starts with `list` says that `multiple-severe` fired.
fn multiple_severe_in(list: &str) -> Option<bool> {
    Reading::parse(&format!("{list}\nVerdict: CRITICAL")).fired(Trigger::MultipleSevere)
}

#[test]
fn a_trigger_is_denied_only_by_a_list_that_is_understood() {
    assert_eq!(multiple_severe_in("Triggers: multiple-severe"), Some(true));
    assert_eq!(
        multiple_severe_in("### Escalation Triggers Fired\n3. The diff is truncated."),
        Some(false)
    );
    assert_eq!(
        multiple_severe_in("### Triggers\n- Two severe criteria: not met"),
        Some(false)
    );
    assert_eq!(
        multiple_severe_in("### Escalation Triggers Fired\n- Trigger 3"),
        None
    );
    assert_eq!(multiple_severe_in(""), None);
}

/// Returns the triggers that are read as fired when `list` follows the label "Triggers:".
fn triggers_after_label(list: &str) -> Vec<Trigger> {
    Reading::parse(&format!("Triggers:{list}\nVerdict: CRITICAL")).triggers
}

#[test]
fn a_trigger_that_was_weighed_and_ruled_out_has_not_fired() {
    for list in [
        " none\nI thought of multiple-severe.",
        "\n- multiple-severe: considered, not met",
        "\n- [ ] multiple-severe",
        " multiple-severe and critical-file-unsupported were ruled out",
        "\n| Trigger | Fired |\n|---|---|\n| multiple-severe | No |",
        "\nConsidered, but not met:\n- multiple-severe",
    ] {
        assert_eq!(triggers_after_label(list), [], "{list}");
    }
    for list in [
        " multiple_severe",
        " multiple-severe (yes), critical-file-unsupported (no)",
        "\n- multiple-severe: not asked for",
    ] {
        assert_eq!(
            triggers_after_label(list),
            [Trigger::MultipleSevere],
            "{list}"
        );
    }
}

#[test]
fn a_partial_view_is_detected_only_when_the_judge_admits_it() {
    let replies = [
        "The diff was truncated.",
        "I could not read all of it.",
        "The diff is not truncated.",
        "```diff\n+truncated\n```",
    ];
    assert_eq!(
        replies.map(says_it_saw_only_part),
        [true, true, false, false]
    );
    assert!(
        ["Too long to read.", "**Truncated:** yes"]
            .into_iter()
            .all(says_it_saw_only_part)
    );
    let others = [
        "Truncated: no",
        "The diff is whole; nothing was cut off",
        "One function is too long",
        "The log is truncated",
    ];
    assert!(!others.into_iter().any(says_it_saw_only_part));
}
