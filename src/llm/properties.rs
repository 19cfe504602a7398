//! What must hold for any text. Seeded tests and the fuzzer both call this.

use serde_json::json;

use super::prompt::mustache::Template;
use super::reply::Reading;
use crate::results::risk::scale::Level;

pub fn template(text: &str) {
    let data = json!({"a": "<{{a}}>", "n": 0, "o": {"a": true}, "l": [{"a": 1}, "x"]});
    match Template::parse(text).and_then(|template| template.render(&data)) {
        Ok(rendered) => assert!(
            text.contains("{{") || rendered == text,
            "text without tags is kept"
        ),
        Err((line, _)) => assert!(
            (1..=text.split('\n').count()).contains(&line),
            "a mistake is on one of the lines"
        ),
    }
}

pub fn reply(text: &str) {
    let level = |text: &str| Reading::of(text).level().ok();
    if !text.contains('\r') {
        assert_eq!(level(text), level(&text.replace('\n', "\r\n")));
    }
    let with_critical_first = format!("Verdict: CRITICAL\n{text}");
    if !text.to_lowercase().contains("/think") {
        assert!(
            matches!(level(&with_critical_first), None | Some(Level::Critical)),
            "nothing overrules a verdict"
        );
    }
    let quoted: String = text
        .replace(['<', '['], "")
        .split('\n')
        .map(|line| format!("> {line}\n"))
        .collect();
    assert_eq!(level(&quoted), None, "a quotation states no verdict");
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
