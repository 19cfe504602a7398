//! Properties of the template and reply parsers that must hold for any input.
//!
//! The seeded tests below and the fuzzer both call these functions, which panic on a violation.

use serde_json::json;

use super::prompt::mustache::Template;
use super::reply::Reading;
use crate::results::risk::scale::Level;

/// Checks that a Mustache template keeps text that has no tags, and that an error has a real line.
pub fn template(text: &str) {
    let data = json!({"a": "<{{a}}>", "n": 0, "o": {"a": true}, "l": [{"a": 1}, "x"]});
    match Template::parse(text).and_then(|template| template.render(&data)) {
        Ok(rendered) => assert!(
            text.contains("{{") || rendered == text,
            "text without tags is kept"
        ),
        Err(error) => assert!(
            (1..=text.split('\n').count()).contains(&error.line),
            "a mistake is on one of the lines"
        ),
    }
}

/// Checks that line endings do not affect a reply's verdict, that no later text turns CRITICAL into
/// a milder verdict, and that a quoted reply has no verdict.
pub fn reply(text: &str) {
    if !text.contains('\r') {
        assert_eq!(level(text), level(&text.replace('\n', "\r\n")));
    }

    // A lone closing tag makes all before it reasoning, which rightly discards the first verdict.
    let with_critical_first = format!("Verdict: CRITICAL\n{text}");
    if !text.to_lowercase().contains("/think") {
        assert!(
            matches!(level(&with_critical_first), None | Some(Level::Critical)),
            "nothing overrules a verdict"
        );
    }

    // Reasoning tags are removed too, because dropping one could take a `>` mark with it.
    let quoted: String = text
        .replace(['<', '['], "")
        .split('\n')
        .map(|line| format!("> {line}\n"))
        .collect();
    assert_eq!(level(&quoted), None, "a quotation states no verdict");
}

/// Returns the risk verdict that a model's reply states, or `None` if it states no clear one.
fn level(reply: &str) -> Option<Level> {
    Reading::parse(reply).level().ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::text::test_data::{config, made_of};

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn templates(text in made_of("{{¦}}¦{{a}}¦{{#l}}¦{{/l}}¦{{^n}}¦{{/n}}¦{{=¦=}}¦{¦}¦!¦&¦.¦ ¦é¦o¦\n¦\r\n", 12)) {
            super::template(&text);
        }

        #[test]
        fn replies(text in made_of("Verdict: ¦LOW¦MEDIUM¦ or ¦\n¦```¦diff¦> ¦**¦<think>¦</think>¦{\"verdict\": \"LOW\"}¦Triggers¦Score: ¦2¦#¦é", 10)) {
            super::reply(&text);
        }
    }
}
