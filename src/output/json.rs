//! Renders JSON, for the report and for every command's `--json`.

use anyhow::Result;
use regex::Captures;
use serde::Serialize;

use crate::host::secrets;
use crate::text::pattern;

/// Renders a value as indented JSON with its secrets masked.
///
/// Characters that a terminal or a CI runner would act on are written as `\u` escapes, which
/// changes no value.
pub fn render(value: &impl Serialize) -> Result<String> {
    let mut value = serde_json::to_value(value)?;
    secrets::mask_json(&mut value);
    let json = serde_json::to_string_pretty(&value)?;

    // Matches the bracket of `##[error]` or `##vso[task]`, a control character that serde leaves as it is, or a mark that
    // reorders text. Each branch has two groups: the text to keep, and the character to escape.
    let active = pattern!(r"(##(?:vso)?)(\[)|()([\x7f-\x9f\u{202a}-\u{202e}\u{2066}-\u{2069}])");
    Ok(active.replace_all(&json, escape_match).into_owned() + "\n")
}

/// Returns a match's first group as it is, followed by its second as a `\u` escape.
fn escape_match(found: &Captures) -> String {
    let (_, [kept, character]) = found.extract();
    let mut text = kept.to_owned();
    for unit in character.encode_utf16() {
        text += &format!("\\u{unit:04x}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_escaped_and_read_back_the_same() {
        let text = "\u{9b}2J \u{202e} ##[error] \\##vso[task] é";
        let json = render(&text).unwrap();
        assert_eq!(
            json.trim_end(),
            r###""\u009b2J \u202e ##\u005berror] \\##vso\u005btask] é""###
        );
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
