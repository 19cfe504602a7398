//! Quotes untrusted text in Markdown. Inside a code span or block, nothing is markup, a link or a
//! mention.

use super::printable;

/// Returns the text as inline code, on one line.
pub fn code_span(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let delimiter = backticks_around(&text, 1);
    format!("{delimiter} {text} {delimiter}")
}

/// Returns the text as a fenced code block, followed by a blank line.
pub fn code_block(text: &str) -> String {
    let text = printable(text);
    let fence = backticks_around(&text, 3);
    format!("{fence}text\n{text}\n{fence}\n\n")
}

/// Returns more backticks than any run of them in `text`, so that the text cannot close its own
/// span or block.
fn backticks_around(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}
