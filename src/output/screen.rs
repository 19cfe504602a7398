//! Laying text out for a terminal, a pipe or a CI log.

use console::{Style, Term};

use crate::host::secrets;

/// The width of the labels in front of fields.
const LABEL: usize = 10;
const NARROWEST: usize = 24;

#[derive(Debug, Clone, Copy)]
pub struct Screen {
    /// `None` for a pipe, whose lines are left whole for `grep`.
    pub width: Option<usize>,
    pub colour: bool,
}

/// Text that holds no secret, and cannot move the cursor, reorder itself or be taken for a command by a CI runner.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for c in secrets::mask(text).chars() {
        match c {
            '\n' => shown.push(c),
            '\t' => shown.push_str("    "),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_unicode()),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    let defused = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", "\\::", 1)
        } else {
            line.to_owned()
        }
    };
    shown
        .split('\n')
        .map(defused)
        .collect::<Vec<_>>()
        .join("\n")
        .replace("##[", "##\\[")
        .replace("##vso[", "##vso\\[")
}

impl Screen {
    pub fn for_stdout() -> Self {
        let columns = std::env::var("COLUMNS")
            .ok()
            .and_then(|columns| columns.parse().ok())
            .filter(|columns| *columns > 0);
        let width = columns.or_else(|| {
            Term::stdout()
                .size_checked()
                .map(|(_, columns)| usize::from(columns))
        });
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self {
            width: width.map(|width| width.max(NARROWEST)),
            colour: console::colors_enabled() && !is_refused,
        }
    }

    pub fn paint(self, style: &Style, text: &str) -> String {
        style
            .clone()
            .force_styling(self.colour)
            .apply_to(text)
            .to_string()
    }

    /// Lines of `text` after `lead`, wrapped and indented to where the lead ends.
    pub fn hanging(self, lead: &str, style: &Style, text: &str) -> String {
        let indent = console::measure_text_width(lead);
        let room = self
            .width
            .map_or(usize::MAX, |width| width.saturating_sub(indent).max(1));
        let options =
            textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);
        // Wrapping can bring a `::` to the start of a line, so each line is made printable again.
        let lines = textwrap::wrap(&printable(text), options)
            .iter()
            .map(|line| printable(line))
            .collect::<Vec<_>>();
        let starts = std::iter::once(lead.to_owned()).chain(std::iter::repeat(" ".repeat(indent)));
        starts
            .zip(lines)
            .map(|(start, line)| {
                format!(
                    "{}\n",
                    format!("{start}{}", self.paint(style, &line)).trim_end()
                )
            })
            .collect()
    }

    pub fn line(self, text: &str) -> String {
        self.hanging("", &Style::new(), text)
    }

    /// A labelled value. On a very narrow screen the value goes below its label.
    pub fn field(self, label: &str, style: &Style, text: &str) -> String {
        let dim = Style::new().dim();
        if self.width.is_some_and(|width| width < 48) {
            let heading = if label.is_empty() {
                String::new()
            } else {
                format!("  {}\n", self.paint(&dim, label))
            };
            return heading + &self.hanging("    ", style, text);
        }
        self.hanging(
            &format!("  {}", self.paint(&dim, &format!("{label:LABEL$}"))),
            style,
            text,
        )
    }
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
