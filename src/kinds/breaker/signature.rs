//! Measures how alike two errors or two actions are, as loop-context 1.5.0 does.
//!
//! loop-context, an npm package that stops an agent's stuck loop, is written in JavaScript, so
//! whitespace, word boundaries and string lengths follow JavaScript's rules here, and not Rust's.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::text::pattern;

/// The characters of JavaScript's `\s`, for use inside a character class.
const JS_WHITESPACE: &str =
    r"\t-\r \u{a0}\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}";

/// Matches a path such as `C:\app\main.js` or `/app/main.js`.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let windows_path = format!(r"[A-Za-z]:[/\\][^{JS_WHITESPACE}:]+");
    let other_path = format!(r"(?:[/\\][^{JS_WHITESPACE}:/\\]+)+");
    Regex::new(&format!("{windows_path}|{other_path}")).expect("a valid pattern")
});

/// Returns an error's first line that is not blank, without the parts that vary from run to run:
/// times, memory addresses, folders and numbers.
pub fn signature(error: &str) -> String {
    let first_line = error
        .split('\n')
        .map(|line| line.trim_matches(is_js_whitespace))
        .find(|line| !line.is_empty())
        .unwrap_or_default();

    // Matches `2024-05-01T12:30:00.123Z`. `(?-u:\b)` is JavaScript's `\b`, which knows only ASCII.
    let timestamp = pattern!(r"(?-u:\b)[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+Z?(?-u:\b)");
    // Matches `0x7ffe01`.
    let address = pattern!("0x[0-9a-fA-F]+");
    // Matches the `:12` of `main.js:12`.
    let line_number = pattern!(":[0-9]+");
    // Matches `404`, but not the 8 of `utf8`.
    let number = pattern!(r"(?-u:\b)[0-9]+(?-u:\b)");

    let text = timestamp.replace_all(first_line, "<ts>");
    let text = address.replace_all(&text, "<addr>");
    let text = PATH.replace_all(&text, |path: &Captures| file_name(&path[0]).to_owned());
    let text = line_number.replace_all(&text, "");
    let text = number.replace_all(&text, "#");

    text.split(is_js_whitespace)
        .filter(|word| !word.is_empty())
        .join(" ")
}

/// Returns how alike two texts are, from 0 to 1: the number of trigrams that both have, divided by
/// the number that either has.
pub fn similarity(a: &str, b: &str) -> f64 {
    let in_a = trigrams(a);
    let in_b = trigrams(b);
    let in_both = in_a
        .iter()
        .filter(|trigram| in_b.binary_search(trigram).is_ok())
        .count();
    let in_either = in_a.len() + in_b.len() - in_both;
    in_both as f64 / in_either as f64
}

/// Returns the distinct runs of three UTF-16 units in a text, sorted. The text is put in lower case
/// and padded with spaces first, so even an empty one has a trigram.
fn trigrams(text: &str) -> Vec<[u16; 3]> {
    let padded = format!("  {}  ", text.to_lowercase());
    let units: Vec<u16> = padded.encode_utf16().collect();
    let mut trigrams: Vec<[u16; 3]> = units
        .windows(3)
        .map(|window| [window[0], window[1], window[2]])
        .collect();
    trigrams.sort_unstable();
    trigrams.dedup();
    trigrams
}

/// Returns what follows the last slash or backslash, or the whole path if nothing does.
fn file_name(path: &str) -> &str {
    match path.rsplit_once(['/', '\\']) {
        Some((_, name)) if !name.is_empty() => name,
        _ => path,
    }
}

/// Whether JavaScript's `\s` matches the character. Unlike Rust, it counts the byte order mark as
/// whitespace, and does not count the "next line" control character.
fn is_js_whitespace(character: char) -> bool {
    character == '\u{feff}' || (character.is_whitespace() && character != '\u{85}')
}
