//! Lays text out for a terminal, a pipe or a CI log, and makes untrusted text safe to print there.

use console::{Style, Term};
use itertools::Itertools;

use crate::host::secrets;

/// The width of the column that holds the labels of fields.
const LABEL_WIDTH: usize = 10;
/// A narrower terminal is treated as if it had this many columns.
const MIN_WIDTH: usize = 24;
/// On a narrower screen, a field's value goes below its label instead of beside it.
const MIN_WIDTH_FOR_INLINE_LABELS: usize = 48;

/// Where text is going: how wide it is, and whether it shows colour.
///
/// Each method that lays text out returns whole lines, which end in a newline.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    /// The number of columns. It is `None` for a pipe, whose lines are left whole for `grep`.
    pub width: Option<usize>,
    pub colour: bool,
}

/// Returns text that is safe to print.
///
/// Secrets are masked. The result cannot move the cursor, reorder what is shown, or be taken for a
/// command by a CI runner.
pub fn printable(text: &str) -> String {
    let escaped = escape_control_characters(&secrets::mask(text));
    escape_ci_commands(&escaped)
}

fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\n' => escaped.push(c),
            '\t' => escaped.push_str("    "),
            // These change the direction of the text that follows them.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => escaped.extend(c.escape_unicode()),
            _ if c.is_control() => escaped.extend(c.escape_default()),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Puts a backslash into what GitHub Actions or Azure Pipelines would obey, such as `::error::` and
/// `##[group]`.
fn escape_ci_commands(text: &str) -> String {
    text.split('\n')
        .map(escape_leading_colons)
        .join("\n")
        .replace("##[", "##\\[")
        .replace("##vso[", "##vso\\[")
}

/// Puts a backslash before a `::` that starts the line, which GitHub Actions would take for a
/// command.
fn escape_leading_colons(line: &str) -> String {
    if line.trim_start().starts_with("::") {
        line.replacen("::", "\\::", 1)
    } else {
        line.to_owned()
    }
}

/// Returns a drill's id with its line breaks written as `\n`. An id can hold text from the user's
/// files, such as a glob.
pub(super) fn id_on_one_line(id: &str) -> String {
    id.replace('\n', "\\n")
}

/// Joins blocks of lines with a blank line between them, and leaves out the empty ones.
pub(super) fn join_blocks(blocks: &[String]) -> String {
    blocks.iter().filter(|block| !block.is_empty()).join("\n")
}

impl Screen {
    /// Describes stdout. `COLUMNS` overrides the terminal's width, and `NO_COLOR` turns colour off.
    pub fn for_stdout() -> Self {
        let width = width_from_environment().or_else(terminal_width);
        let has_no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self {
            width: width.map(|width| width.max(MIN_WIDTH)),
            colour: console::colors_enabled() && !has_no_color,
        }
    }

    /// Whether the screen has fewer than this many columns. A pipe never has.
    pub(super) fn is_narrower_than(self, columns: usize) -> bool {
        self.width.is_some_and(|width| width < columns)
    }

    /// Whether all of these lines fit without wrapping.
    pub(super) fn fits(self, lines: &[String]) -> bool {
        !lines
            .iter()
            .any(|line| self.is_narrower_than(console::measure_text_width(line)))
    }

    /// Applies a style if the screen shows colour. The text is neither wrapped nor made printable.
    pub fn paint(self, style: &Style, text: &str) -> String {
        style
            .clone()
            .force_styling(self.colour)
            .apply_to(text)
            .to_string()
    }

    /// Lays `text` out after `prefix`, with a hanging indent: each further line starts where the
    /// prefix ends.
    ///
    /// Only `text` is styled and made printable.
    pub fn hanging(self, prefix: &str, style: &Style, text: &str) -> String {
        let indent = " ".repeat(console::measure_text_width(prefix));
        let room = match self.width {
            Some(width) => width.saturating_sub(indent.len()).max(1),
            None => usize::MAX,
        };
        let options =
            textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);

        let text = printable(text);
        let mut output = String::new();
        for (index, line) in textwrap::wrap(&text, options).iter().enumerate() {
            let start = if index == 0 { prefix } else { &indent };
            // Wrapping can bring a `::` to the start of a line, so each line is made printable again.
            let line = self.paint(style, &printable(line));
            output += format!("{start}{line}").trim_end();
            output.push('\n');
        }
        output
    }

    /// Lays out a plain paragraph.
    pub fn line(self, text: &str) -> String {
        self.hanging("", &Style::new(), text)
    }

    /// Lays out a paragraph in bold.
    pub(super) fn heading(self, text: &str) -> String {
        self.hanging("", &Style::new().bold(), text)
    }

    /// Lays out a paragraph in dim type.
    pub(super) fn dim_line(self, text: &str) -> String {
        self.hanging("", &Style::new().dim(), text)
    }

    /// Lays out a paragraph after the prefix "note: ".
    pub(super) fn note(self, text: &str) -> String {
        let prefix = self.paint(&Style::new().dim(), "note: ");
        self.hanging(&prefix, &Style::new(), text)
    }

    /// Lays out an indented label and its value, which gets `style`.
    pub fn field(self, label: &str, style: &Style, text: &str) -> String {
        let dim = Style::new().dim();
        if !self.is_narrower_than(MIN_WIDTH_FOR_INLINE_LABELS) {
            let label = self.paint(&dim, &format!("{label:LABEL_WIDTH$}"));
            return self.hanging(&format!("  {label}"), style, text);
        }

        let value = self.hanging("    ", style, text);
        if label.is_empty() {
            return value;
        }
        format!("  {}\n{value}", self.paint(&dim, label))
    }

    /// Lays out an indented label and its unstyled value.
    pub(super) fn plain_field(self, label: &str, text: &str) -> String {
        self.field(label, &Style::new(), text)
    }
}

/// Returns the value of `COLUMNS`, if it is a positive number.
fn width_from_environment() -> Option<usize> {
    let columns = std::env::var("COLUMNS").ok()?;
    columns.parse().ok().filter(|columns| *columns > 0)
}

fn terminal_width() -> Option<usize> {
    let (_rows, columns) = Term::stdout().size_checked()?;
    Some(usize::from(columns))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(
            printable("a\x1b[2J\rb\u{202e}\n  ::error::x ##[group]"),
            "a\\u{1b}[2J\\rb\\u{202e}\n  \\::error::x ##\\[group]"
        );
        assert_eq!(printable("std::fs, é"), "std::fs, é");
    }
}
