//! When two errors count as the same one, by loop-context 1.5.0's rules.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// JavaScript's `\s`, for use inside a class.
const SPACE: &str =
    r"\t-\r \u{a0}\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}";

fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

static STEPS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"(?-u:\b)[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+Z?(?-u:\b)",
        "0x[0-9a-fA-F]+",
        &format!(r"[A-Za-z]:[/\\][^{SPACE}:]+|(?:[/\\][^{SPACE}:/\\]+)+"),
        ":[0-9]+",
        r"(?-u:\b)[0-9]+(?-u:\b)",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

/// An error's first line, without the times, addresses, folders and numbers that vary.
pub fn signature(error: &str) -> String {
    let [timestamp, address, path, line_number, number] = &*STEPS;
    let mut lines = error.split('\n').map(|line| line.trim_matches(is_space));
    let text = lines.find(|line| !line.is_empty()).unwrap_or_default();
    let text = timestamp.replace_all(text, "<ts>");
    let text = address.replace_all(&text, "<addr>");
    let text = path.replace_all(&text, |found: &Captures| {
        found[0]
            .rsplit(['/', '\\'])
            .next()
            .filter(|name| !name.is_empty())
            .unwrap_or(&found[0])
            .to_owned()
    });
    let text = line_number.replace_all(&text, "");
    let text = number.replace_all(&text, "#");
    text.split(is_space)
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The share of three-unit windows that two texts have in common, from 0 to 1.
pub fn similarity(a: &str, b: &str) -> f64 {
    let (a, b) = (windows(a), windows(b));
    let shared = a
        .iter()
        .filter(|window| b.binary_search(window).is_ok())
        .count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}

fn windows(text: &str) -> Vec<[u16; 3]> {
    let units: Vec<u16> = format!("  {}  ", text.to_lowercase())
        .encode_utf16()
        .collect();
    let mut windows: Vec<[u16; 3]> = units
        .windows(3)
        .map(|window| [window[0], window[1], window[2]])
        .collect();
    windows.sort_unstable();
    windows.dedup();
    windows
}
