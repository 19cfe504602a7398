//! Renders a comparison of two reports as Markdown, for a pull request comment.

use itertools::Itertools;

use super::judge::{self, TextTable};
use super::{change_groups, footnotes, headline, labelled_sides};
use crate::output::markdown::code_block;
use crate::output::printable;
use crate::results::compare::{Change, Comparison};
use crate::results::risk::assessment::escape_markdown;

/// Renders the headline, every change, each judge's tables and the footnotes.
pub fn render(comparison: &Comparison) -> String {
    let mut text = format!("## firedrill compare\n\n**{}**\n", headline(comparison));
    for group in change_groups(comparison) {
        text += &format!("\n### {}\n", group.title);
        for change in group.changes {
            text += &render_change(change);
        }
    }
    for paired in &comparison.judges {
        text += &format!("\n### {}\n", escape_markdown(&judge::conclusion(paired)));
        for table in judge::tables(paired) {
            text += &render_table(&table);
        }
    }
    for line in footnotes(comparison) {
        text += &format!("\n{}\n", escape_markdown(&line));
    }
    printable(&text)
}

/// Renders one drill's old and new results as a list, followed by a judge's replies in folded
/// sections.
fn render_change(change: &Change) -> String {
    let sides = labelled_sides(change);
    let mut text = format!("\n**{}**\n\n", escape_markdown(&change.id));
    text += &format!("- Expected: {}\n", escape_markdown(&change.expected));
    for (label, side) in &sides {
        let actual = escape_markdown(&side.actual);
        text += &format!("- The {label} run {}: {actual}\n", side.outcome);
    }
    if let Some(fix) = &change.fix {
        text += &format!("- Fix: {}\n", escape_markdown(fix));
    }
    for (label, side) in &sides {
        if let Some(reply) = &side.reply {
            text += &format!(
                "\n<details><summary>The {label} reply</summary>\n\n{}</details>\n",
                code_block(reply)
            );
        }
    }
    text
}

fn render_table(table: &TextTable) -> String {
    let mut text = format!("\n| {} |\n", table.header.join(" | "));
    text += &format!("|{}\n", "---|".repeat(table.header.len()));
    for row in &table.rows {
        let cells = row.iter().map(|cell| escape_markdown(cell)).join(" | ");
        text += &format!("| {cells} |\n");
    }
    text
}
