//! JSON, for the report and for every `--json`.

use anyhow::Result;
use regex::Captures;
use serde::Serialize;

use crate::host::secrets;
use crate::text::pattern;

/// Renders a value with its secrets masked. What a terminal or a CI runner would act on is escaped, which changes no value.
pub fn render(value: &impl Serialize) -> Result<String> {
    let mut value = serde_json::to_value(value)?;
    secrets::mask_json(&mut value);
    let json = serde_json::to_string_pretty(&value)?;
    let active = pattern!(r"(##(?:vso)?)(\[)|()([\x7f-\x9f\u{202a}-\u{202e}\u{2066}-\u{2069}])");
    let escape = |found: &Captures| {
        let (_, [lead, sign]) = found.extract();
        sign.encode_utf16()
            .fold(lead.to_owned(), |text, unit| format!("{text}\\u{unit:04x}"))
    };
    Ok(active.replace_all(&json, escape).into_owned() + "\n")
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
