//! Parsing a user's file as JSON, with errors that give the file, the line and the likely cause.

use anyhow::{Result, ensure};
use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

use super::parse_errors::{FileError, in_plain_words, paste_hint};
use super::text::Text;

/// Strict JSON, except that comments are allowed.
const ONLY_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

impl Text {
    /// Parses the text as strict JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        ensure!(
            !self.content.trim().is_empty(),
            "{} is empty; expected JSON",
            self.name
        );
        serde_json::from_str(&self.content).map_err(|error| {
            FileError::error(&self.name, error.line(), explain(&error, &self.content))
        })
    }

    /// Parses the text as JSON that may have `//` and `/* */` comments, but nothing else that JSON
    /// forbids.
    pub fn json_with_comments<T: DeserializeOwned>(&self) -> Result<T> {
        jsonc_parser::parse_to_serde_value(&self.content, &ONLY_COMMENTS).map_err(|error| {
            let cause = format!("not valid JSON: {}", error.kind());
            FileError::error(&self.name, error.line_display(), cause)
        })
    }
}

/// Says in plain words why serde_json refused `content`.
fn explain(error: &serde_json::Error, content: &str) -> String {
    let message = in_plain_words(&error.to_string());
    // The JSON is well-formed, but a value has the wrong type or a field is missing.
    if error.is_data() {
        return message;
    }

    // serde_json counts lines and columns from 1.
    let line = content.lines().nth(error.line().saturating_sub(1));
    let line = line.unwrap_or_default();
    let rest_of_line = line.get(error.column().saturating_sub(1)..);
    let rest_of_line = rest_of_line.unwrap_or_default();

    if message == "trailing characters" && rest_of_line.starts_with(['{', '[']) {
        "a second JSON value starts here; expected only one".to_owned()
    } else if rest_of_line.starts_with("NaN") || rest_of_line.starts_with("Infinity") {
        "not valid JSON: it has no NaN or Infinity; write a number".to_owned()
    } else {
        format!("not valid JSON: {message}{}", paste_hint(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(content: &str) -> Text {
        Text::from_reader(content.as_bytes(), "f", 1).unwrap()
    }

    fn strings_with_comments(content: &str) -> Result<Vec<String>> {
        text(content).json_with_comments()
    }

    #[test]
    fn comments_are_all_that_commented_json_adds() {
        let commented = strings_with_comments("/* a\n b */ [\"x//y\" // c\n]");
        assert_eq!(commented.unwrap(), ["x//y"]);

        let trailing_comma = strings_with_comments("[\n\"a\",]").unwrap_err().to_string();
        assert!(trailing_comma.starts_with("f:2: not valid JSON"));
        assert!(strings_with_comments("['a']").is_err());
        assert!(strings_with_comments("[\"a\" \"b\"]").is_err());
    }

    #[test]
    fn json_that_other_programs_write_is_refused_with_its_cause() {
        for (json, cause) in [
            ("[1,\n NaN]", "f:2: not valid JSON: it has no NaN"),
            ("[1]\n[2]", "f:2: a second JSON value"),
            (
                "[\"1\"]",
                "f:1: invalid type: string \"1\", expected a whole number; remove the quotes",
            ),
        ] {
            let error = text(json).json::<Vec<u8>>().unwrap_err();
            assert!(error.to_string().starts_with(cause), "{error}");
        }
    }
}
