//! Lays a comparison of two reports out for the terminal.

use console::Style;
use itertools::Itertools;

use super::{ChangeGroup, change_groups, footnotes, headline, judge, labelled_sides};
use crate::output::screen::id_on_one_line;
use crate::output::{Screen, judges, table};
use crate::results::Exit;
use crate::results::compare::{Change, Comparison, Kind};
use crate::results::paired::JudgeComparison;
use crate::text::spelling::{count, some_of};

/// Without `--verbose`, only this many lines of a judge's reply are shown.
const MAX_REPLY_LINES: usize = 14;
/// Without `--verbose`, only this many changes of each group are shown in full.
const MAX_CHANGES_SHOWN: usize = 3;
/// Of the changes that are not shown in full, this many are named.
const MAX_CHANGES_NAMED: usize = 12;

/// Renders the headline, each group of changes, each judge's tables and the footnotes.
pub fn render(comparison: &Comparison, verbose: bool, screen: Screen) -> String {
    let printer = Printer { screen, verbose };
    let style = match comparison.exit() {
        Exit::Proceed => Style::new().green(),
        Exit::Warning => Style::new().yellow(),
        Exit::Failure => Style::new().red(),
    };

    let mut blocks = vec![screen.hanging("", &style.bold(), &headline(comparison))];
    for group in change_groups(comparison) {
        blocks.push(printer.render_group(&group));
    }
    for paired in &comparison.judges {
        blocks.push(printer.render_judge(paired));
    }
    let footnotes = footnotes(comparison);
    blocks.push(footnotes.iter().map(|line| screen.line(line)).join(""));
    blocks.join("\n")
}

/// Renders the parts of a comparison, for one screen and one level of detail.
struct Printer {
    screen: Screen,
    /// Whether to show every change, each judged diff and whole replies.
    verbose: bool,
}

impl Printer {
    /// Renders a group's title and its changes. Unless verbose, only the first few are shown in
    /// full.
    fn render_group(&self, group: &ChangeGroup) -> String {
        let shown_count = if self.verbose {
            group.changes.len()
        } else {
            group.changes.len().min(MAX_CHANGES_SHOWN)
        };
        let (shown, hidden) = group.changes.split_at(shown_count);

        let title_style = Style::new().bold().underlined();
        let mut text = self.screen.hanging("", &title_style, &group.title);
        for change in shown {
            text += &self.render_change(change);
        }
        if !hidden.is_empty() {
            let ids: Vec<String> = hidden
                .iter()
                .map(|change| id_on_one_line(&change.id))
                .collect();
            let ids = some_of(&ids, MAX_CHANGES_NAMED);
            text += &self.screen.line(&format!("--verbose also shows {ids}."));
        }
        text
    }

    /// Renders one changed drill: its id, what was expected, its old and new results, and the fix.
    fn render_change(&self, change: &Change) -> String {
        let screen = self.screen;
        let mut text = screen.heading(&id_on_one_line(&change.id));
        // These are neither better nor worse, so they are only named.
        if matches!(change.kind, Kind::Added | Kind::Dropped) {
            return text;
        }

        text += &screen.plain_field("expected", &change.expected);
        if self.verbose
            && let Some(judged_change) = &change.change
        {
            text += &judges::render_change(judged_change, screen);
        }
        for (label, side) in labelled_sides(change) {
            text += &screen.plain_field(label, &format!("{}: {}", side.outcome, side.actual));
            if let Some(reply) = &side.reply {
                text += &screen.field("", &Style::new().dim(), &self.reply_excerpt(reply));
            }
        }
        if let Some(fix) = &change.fix {
            text += &screen.plain_field("fix", fix);
        }
        text
    }

    /// Returns a reply without its blank lines. A long one is cut down to its end, where its
    /// ratings and verdict are.
    fn reply_excerpt(&self, reply: &str) -> String {
        let lines: Vec<&str> = reply
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        if self.verbose || lines.len() <= MAX_REPLY_LINES {
            return lines.join("\n");
        }
        let hidden = lines.len() - MAX_REPLY_LINES;
        format!(
            "[{} more with --verbose]\n{}",
            count(hidden, "line"),
            lines[hidden..].join("\n")
        )
    }

    /// Renders the sentence on whether a judge got better or worse, and then its tables.
    fn render_judge(&self, paired: &JudgeComparison) -> String {
        let tables = judge::tables(paired)
            .iter()
            .map(|content| table::render(content.header, &content.rows, self.screen))
            .join("\n");
        self.screen.heading(&judge::conclusion(paired)) + &tables
    }
}
