//! Users' text in Markdown. In code spans and fences nothing is markup, a link or a mention.

use super::printable;

/// More backticks than any run in `text`, so that it cannot close its own span or fence.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(least),
    )
}

pub fn span(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    format!("{0} {text} {0}", ticks(&text, 1))
}

pub fn fence(text: &str) -> String {
    let text = printable(text);
    format!("{0}text\n{text}\n{0}\n\n", ticks(&text, 3))
}
