//! Errors in the user's files, and rewording the messages of serde, serde_json and serde_yaml for
//! someone who does not know Rust.

use crate::drill::Location;
use crate::text::{pattern, spelling};

/// A mistake at a known line of a user's file. It is shown as `file:line: cause`.
#[derive(Debug, thiserror::Error)]
#[error("{location}: {cause}")]
pub struct FileError {
    pub location: Location,
    pub cause: String,
}

impl FileError {
    /// Returns a [`FileError`] wrapped as an `anyhow::Error`, from which callers can downcast it.
    pub(super) fn error(file: &str, line: usize, cause: impl Into<String>) -> anyhow::Error {
        let location = Location {
            file: file.to_owned(),
            line,
        };
        anyhow::Error::new(Self {
            location,
            cause: cause.into(),
        })
    }
}

/// Rewords a parser's message to follow `file:line:`, without its own position or Rust's type
/// names.
pub fn in_plain_words(message: &str) -> String {
    // For example ` at line 3 column 7`.
    let message = pattern!(r" at line \d+ column \d+").replace_all(message, "");
    // For example `expected u32`.
    let message = pattern!(r"expected (u8|[iu]32|u64|usize)")
        .replace(&message, "expected a whole number")
        .replace("expected f64", "expected a number")
        .replace("unit value", "no value");

    // For example `string "5", expected a number` or `string "true", expected a boolean`.
    let value_in_quotes = pattern!(
        r#"string "(-?[0-9.]+", expected a (whole )?number|(true|false)", expected a boolean)$"#
    );
    if value_in_quotes.is_match(&message) {
        return message + "; remove the quotes";
    }
    message.replace("expected a boolean", "expected true or false")
}

/// Rewrites serde's "unknown field `x`, expected one of `a`, `b`" with a "did you mean". Any other
/// message is returned as it is.
pub fn suggest_known_key(message: &str) -> String {
    let Some((_, rest)) = message.split_once("unknown field ") else {
        return message.to_owned();
    };
    // Every second piece lies between two backticks.
    let quoted: Vec<&str> = rest.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((typed, known)) => spelling::unknown("key", typed, known),
        None => message.to_owned(),
    }
}

/// Returns a hint to append to a syntax error, if `line` holds something that pasting or an editor
/// may have left there. Otherwise it returns an empty string.
pub fn paste_hint(line: &str) -> &'static str {
    let trimmed = line.trim_start();
    if line.contains('\0') {
        "; the line holds NUL bytes, so the file may be UTF-16; save it as UTF-8"
    } else if line.contains('\u{a0}') {
        "; the line holds a no-break space"
    } else if line.contains(['“', '”']) {
        "; the line holds typographic quotes"
    } else if trimmed.starts_with("```") {
        "; remove the Markdown fence"
    } else if trimmed.starts_with("//") || trimmed.starts_with("/*") {
        "; such comments are not allowed"
    } else {
        ""
    }
}
